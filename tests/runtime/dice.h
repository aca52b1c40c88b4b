// Seeded random sizes, tensors and epilogues for the tests of layers.
#pragma once

#include <random>

#include "ir/ops/fused/epilogue.h"
#include "tests/support/tensors.h"

namespace ingot::test {

inline constexpr Tolerance kOneStep{0, 1};
inline constexpr Tolerance kSummed{1e-4, 1e-4};

class Dice {
 public:
  explicit Dice(unsigned seed) : generator_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(generator_() % (high - low + 1));
  }
  bool flip() { return between(0, 1) == 1; }
  Extents several(std::int64_t count, std::int64_t low, std::int64_t high) {
    Extents numbers(count);
    for (std::int64_t& number : numbers) number = between(low, high);
    return numbers;
  }
  Tensor real(const Extents& shape, double low = -1, double high = 1) {
    return random_tensor(shape, generator_(), low, high);
  }
  Tensor whole(const Extents& shape, ElementType type, double low, double high) {
    return random_tensor(shape, generator_(), low, high, type);
  }
  Quantization quantization() { return {0.02F, flip() ? 0 : between(1, 255)}; }
  Tensor data(const Extents& shape, bool quantized) {
    return quantized ? whole(shape, ElementType::U8, 0, 255) : real(shape);
  }

  /// Adds the steps' operands to `inputs`. They broadcast to `shape` in any way.
  Epilogue epilogue(const Extents& shape, bool quantized, std::vector<Tensor>& inputs) {
    Epilogue result;
    for (std::int64_t count = between(0, 3); count > 0; --count) {
      EpilogueStep& step = result.steps.emplace_back();
      if (flip()) {
        const auto kinds = std::ssize(names_of(Activation::Kind{}));
        step.activation = {static_cast<Activation::Kind>(between(0, kinds - 1)), 0.25F, 0.75F};
        continue;
      }
      step.kind = between(0, 3) > 0 ? EpilogueStep::Kind::Add : EpilogueStep::Kind::Multiply;
      if (quantized && flip()) step.operand = quantization();
      Extents operand = shape;
      if (flip()) {
        for (std::int64_t& size : operand) size = flip() ? size : 1;
        operand.erase(operand.begin(), operand.begin() + between(0, std::ssize(shape)));
      }
      inputs.push_back(data(operand, step.operand.has_value()));
    }
    if (flip() && quantized) result.output = quantization();
    return result;
  }

  /// The inputs before a layer's operands. Weights up to 64 are safe on every CPU.
  std::vector<Tensor> layer_inputs(const Extents& shape, const Extents& weights,
                                   std::int64_t channels, bool quantized) {
    return {data(shape, quantized),
            quantized ? whole(weights, ElementType::I8, -64, 64) : real(weights),
            flip() ? real({channels}) : Tensor(),
            quantized ? real({channels}, 0.001, 0.003) : Tensor(), Tensor()};
  }

 private:
  std::mt19937 generator_;
};

}  // namespace ingot::test
