#include "ir/ops/families.h"
#include "ir/ops/recurrent/recurrent.h"
#include "ir/registry.h"

namespace ingot {

void add_recurrent_operators(Registry& registry) { registry.add<RNN, GRU, LSTM>(); }

}  // namespace ingot
