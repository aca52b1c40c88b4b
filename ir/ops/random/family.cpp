#include "ir/ops/families.h"
#include "ir/ops/random/random.h"
#include "ir/registry.h"

namespace ingot {

void add_random_operators(Registry& registry) {
  registry.add<RandomUniform, RandomNormal, RandomUniformLike, RandomNormalLike, Bernoulli,
               Multinomial>();
}

}  // namespace ingot
