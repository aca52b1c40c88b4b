#include "runtime/kernels/gemm/finish.h"

#include <hwy/foreach_target.h>

#include <cmath>

#include "runtime/kernels/nan_sources.h"
#include "runtime/kernels/vector/rows.h"
// This must follow foreach_target.h.
#include "runtime/kernels/gemm/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using gemm::Finish;

HWY_INLINE Floats operand_at(const Finish::Step& step, std::int64_t index, std::size_t count) {
  if (const std::optional<Quantization>& quantization = step.step.operand) {
    const auto* codes = reinterpret_cast<const std::uint8_t*>(step.operand);
    return step.is_scalar ? splat(quantization->dequantize(*codes))
                          : dequantized(load(kByteLanes, codes + index, count), *quantization);
  }
  const auto* values = reinterpret_cast<const float*>(step.operand);
  return step.is_scalar ? splat(*values) : load(kFloatLanes, values + index, count);
}

HWY_FLATTEN void finish_sums(const Finish& finish, float* sums, std::int64_t width,
                             std::int64_t rows, std::int64_t count, const gemm::Place& place) {
  const auto each = [&](const auto& work) HWY_ATTR {
    for (std::int64_t r = 0; r < rows; ++r) {
      for_each_vector(count, [&](std::size_t at, std::size_t n)
                                 HWY_ATTR { work(sums + (r * width) + at, r, at, n); });
    }
  };
  for (const Finish::Step& step : finish.steps) {
    if (!step.step.has_operand()) {
      activate_row(step.step.activation, sums, sums, rows * width);
      continue;
    }
    const bool adds = step.step.kind == EpilogueStep::Kind::Add;
    each([&](float* sum, std::int64_t r, std::size_t at, std::size_t n) HWY_ATTR {
      const Floats x = hn::LoadU(kFloatLanes, sum);
      const Floats y = operand_at(step, ((place.row + r) * step.row_stride) + place.column + at, n);
      hn::StoreU(adds ? hn::Add(x, y) : hn::Mul(x, y), kFloatLanes, sum);
    });
  }
  if (finish.refuses_nan) {
    NanWatch watch;
    each([&](const float* sum, std::int64_t /*r*/, std::size_t /*at*/, std::size_t n)
             HWY_ATTR { watch.see(hn::LoadU(kFloatLanes, sum), n); });
    watch.refuse_any();
  }
  const Quantizer quantize(finish);
  each([&](const float* sum, std::int64_t r, std::size_t at, std::size_t n) HWY_ATTR {
    std::byte* row = place.target + (r * place.pitch);
    const Floats x = hn::LoadU(kFloatLanes, sum);
    if (finish.output) {
      store(quantize(x), kByteLanes, reinterpret_cast<std::uint8_t*>(row) + at, n);
    } else {
      store(x, kFloatLanes, reinterpret_cast<float*>(row) + at, n);
    }
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot {

HWY_EXPORT(finish_sums);

namespace gemm {
namespace {

void recognize_short_form(Finish& finish) {
  using Kind = Activation::Kind;
  std::span<const Finish::Step> rest = finish.steps;
  finish.has_residual =
      !rest.empty() && rest[0].step.kind == EpilogueStep::Kind::Add && !rest[0].is_scalar;
  rest = rest.subspan(finish.has_residual ? 1 : 0);
  finish.scales_columns = !rest.empty() && rest.back().step.kind == EpilogueStep::Kind::Multiply &&
                          !rest.back().step.operand && !rest.back().is_scalar &&
                          rest.back().row_stride == 0;
  rest = rest.first(rest.size() - (finish.scales_columns ? 1 : 0));
  if (rest.size() == 1 && !rest[0].step.has_operand()) {
    const Activation& activation = rest[0].step.activation;
    const bool is_relu = activation.kind == Kind::Relu;
    finish.alpha = is_relu ? 0 : activation.alpha;
    finish.beta = is_relu ? INFINITY : activation.beta;
    finish.clips = (is_relu || activation.kind == Kind::Clip) && finish.alpha <= finish.beta;
    finish.swishes = activation.kind == Kind::HardSwish;
  }
  finish.is_short = rest.empty() || finish.clips || finish.swishes;
}

void set_codes(Finish& finish, const Quantization& output) {
  finish.code_scale = 1 / output.scale;
  finish.code_shift = HWY_NAMESPACE::kRounder + static_cast<float>(output.zero_point);
  const auto code = [&](float real) {
    return HWY_NAMESPACE::kRounder + static_cast<float>(output.quantize(real));
  };
  const bool clips_last = finish.clips && !finish.scales_columns;
  finish.lowest_code = code(clips_last ? finish.alpha : -INFINITY);
  finish.highest_code = code(clips_last ? finish.beta : INFINITY);
  if (clips_last) finish.clips = false;
}

}  // namespace

std::optional<Finish> Finish::of(const Epilogue& epilogue, const KernelRequest& request,
                                 std::size_t first_operand) {
  const Extents shape = request.output_shape();
  const std::int64_t columns = shape.back();
  Finish finish{.output = epilogue.output,
                .refuses_nan = epilogue.output && may_compute_nan(request)};
  std::size_t slot = first_operand;
  for (const EpilogueStep& source : epilogue.steps) {
    if (!source.is_basic()) return std::nullopt;
    Step& step = finish.steps.emplace_back(Step{source});
    if (!source.has_operand()) continue;
    step.slot = slot++;
    const Extents operand = request.input_shape(step.slot);
    const std::int64_t size = element_count(operand);
    if (size == element_count(shape)) {
      step.row_stride = columns;
    } else if (size == 1) {
      step.is_scalar = true;
    } else if (size != columns || operand.back() != columns) {
      return std::nullopt;
    }
  }
  recognize_short_form(finish);
  if (finish.output) set_codes(finish, *finish.output);
  return finish;
}

void Finish::bind(Inputs in) {
  for (Step& step : steps) {
    if (step.step.has_operand()) step.operand = in[step.slot].data();
  }
}

std::optional<std::size_t> Finish::reusable_input() const {
  for (const Step& step : steps) {
    if (step.row_stride != 0 && step.step.operand.has_value() == output.has_value())
      return step.slot;
  }
  return std::nullopt;
}

void Finish::apply(float* sums, std::int64_t width, std::int64_t rows, std::int64_t count,
                   const Place& place) const {
  INGOT_DISPATCH(finish_sums)(*this, sums, width, rows, count, place);
}

}  // namespace gemm
}  // namespace ingot
#endif
