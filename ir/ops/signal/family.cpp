#include "ir/ops/families.h"
#include "ir/ops/signal/fourier.h"
#include "ir/ops/signal/mel_weight_matrix.h"
#include "ir/registry.h"

namespace ingot {

void add_signal_operators(Registry& registry) { registry.add<DFT, STFT, MelWeightMatrix>(); }

}  // namespace ingot
