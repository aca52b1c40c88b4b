#include "runtime/product/finish.h"

#include <hwy/foreach_target.h>

#include <cmath>

#include "runtime/product/nan_sources.h"
// These must follow foreach_target.h.
#include "runtime/product/finish-inl.h"
#include "runtime/simd/gates-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using gemm::Finish;

HWY_INLINE Floats operand_at(const Finish::Step& step, std::int64_t row_start, std::int64_t column,
                             std::size_t count) {
  if (const std::optional<Quantization>& quantization = step.step.operand) {
    const auto* codes = reinterpret_cast<const std::uint8_t*>(step.operand) + row_start;
    return step.is_scalar ? splat(quantization->dequantize(*codes))
                          : dequantized(load(kByteLanes, codes + column, count), *quantization);
  }
  const auto* values = reinterpret_cast<const float*>(step.operand) + row_start;
  return step.is_scalar ? splat(*values) : load(kFloatLanes, values + column, count);
}

HWY_INLINE void apply_finish_step(const Finish::Step& step, Strided<float> sums, std::int64_t rows,
                                  std::int64_t count, const gemm::Place& place) {
  const auto combine = [&](const auto& function) HWY_ATTR {
    for (std::int64_t r = 0; r < rows; ++r) {
      const std::int64_t start = step.row_start(place.row + r);
      for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
        const auto operand = [&]()
                                 HWY_ATTR { return operand_at(step, start, place.column + at, n); };
        hn::StoreU(function(hn::LoadU(kFloatLanes, sums[r] + at), operand), kFloatLanes,
                   sums[r] + at);
      });
    }
  };
  using Kind = EpilogueStep::Kind;
  switch (step.step.kind) {
    case Kind::Add:
      return combine([](Floats x, const auto& y) HWY_ATTR { return hn::Add(x, y()); });
    case Kind::Multiply:
      return combine([](Floats x, const auto& y) HWY_ATTR { return hn::Mul(x, y()); });
    case Kind::PRelu:
      return combine([](Floats x, const auto& y) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, y()), x);
      });
    case Kind::Softplus:
      return combine([](Floats x, const auto& /*y*/) HWY_ATTR { return softplus(x); });
    case Kind::Softsign:
      return combine([](Floats x, const auto& /*y*/) HWY_ATTR { return softsign(x); });
    default:
      const std::int64_t adjacent = sums.stride < count + kLanes ? rows : 1;
      for (std::int64_t r = 0; r < rows; r += adjacent) {
        activate(step.step.activation, sums[r], sums[r],
                 ((adjacent - 1) * sums.stride) + round_up(count, kLanes));
      }
  }
}

HWY_FLATTEN void finish_sums(const Finish& finish, Strided<float> sums, std::int64_t rows,
                             std::int64_t count, const gemm::Place& place) {
  for (const Finish::Step& step : finish.steps) apply_finish_step(step, sums, rows, count, place);
  const Quantizer quantize(finish);
  const bool has_codes = finish.output.has_value();
  NanWatch watch;
  for (std::int64_t r = 0; r < rows; ++r) {
    std::byte* row = place.target + (r * place.pitch);
    for_each_vector(count, [&](std::size_t at, std::size_t n) HWY_ATTR {
      const Floats x = hn::LoadU(kFloatLanes, sums[r] + at);
      if (has_codes) {
        watch.see(x, n);
        store(quantize(x), kByteLanes, reinterpret_cast<std::uint8_t*>(row) + at, n);
      } else {
        store(x, kFloatLanes, reinterpret_cast<float*>(row) + at, n);
      }
    });
  }
  watch.refuse_any();
}

/// Finishes `Vectors` of each row. `read(row, column, lanes)` gives them before they are scaled.
template <int Vectors, class Read>
HWY_INLINE void finish_columns(const Finish& finish, const gemm::Scaling& scaling, IndexRange rows,
                               IndexRange columns, const gemm::Place& place, const Read& read) {
  constexpr int kRows = kIsAvx512 ? std::min(8, 16 / Vectors) : 3;
  const std::size_t last = columns.size() - ((Vectors - 1) * kLanes);
  for (std::int64_t row = rows.begin; row < rows.end; row += kRows) {
    const std::int64_t left = std::min<std::int64_t>(rows.end - row, kRows);
    Floats tile[kRows][Vectors];
    for_tile<kRows, Vectors>([&](int r, int v) HWY_ATTR {
      tile[r][v] =
          r < left ? read(row + r, columns.begin + (v * kLanes), v + 1 < Vectors ? kLanes : last)
                   : splat(0);
    });
    scale_tile<false>(tile, scaling.moved(0, columns.begin), row, left);
    finish_tile(tile, finish, finish.moved(place, row, columns.begin), left, last);
  }
}

template <class Read>
HWY_INLINE void finish_rows(const Finish& finish, const gemm::Scaling& scaling, IndexRange rows,
                            std::int64_t count, const gemm::Place& place, const Read& read) {
  std::int64_t at = 0;
  const auto take = [&]<int Vectors>() HWY_ATTR {
    for (; count - at > (Vectors - 1) * kLanes; at += Vectors * kLanes) {
      finish_columns<Vectors>(finish, scaling, rows, {at, std::min(at + (Vectors * kLanes), count)},
                              place, read);
    }
  };
  take.template operator()<4>();
  take.template operator()<2>();
  take.template operator()<1>();
}

HWY_FLATTEN void finish_integer_sums(const Finish& finish, Strided<float> sums,
                                     const gemm::Scaling& scaling, std::int64_t rows,
                                     std::int64_t count, const gemm::Place& place) {
  finish_rows(finish, scaling, {0, rows}, count, place,
              [&](std::int64_t row, std::int64_t column, std::size_t /*lanes*/) HWY_ATTR {
                const Floats bits = hn::LoadU(kFloatLanes, sums[row] + column);
                return hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, bits));
              });
}

template <class T>
HWY_NOINLINE HWY_FLATTEN void finish_values_of(const Finish& finish, const gemm::AffineRows values,
                                               std::int64_t rows, const gemm::Place& place) {
  // Few rows at a time pass through memory nearly in order.
  constexpr std::int64_t kBand = 24;
  const auto read = [&](std::int64_t row, std::int64_t column, std::size_t lanes) HWY_ATTR {
    const T* from = reinterpret_cast<const T*>(values.data) + (row * values.columns) + column;
    return hn::Add(read_as_floats(from, lanes), hn::LoadU(kFloatLanes, values.offsets + column));
  };
  for (std::int64_t top = 0; top < rows; top += kBand) {
    finish_rows(finish, values.scaling, {top, std::min(top + kBand, rows)}, values.columns, place,
                read);
  }
}

void finish_values(const Finish& finish, const gemm::AffineRows& values, std::int64_t rows,
                   const gemm::Place& place) {
  (values.are_codes ? finish_values_of<std::uint8_t> : finish_values_of<float>)(finish, values,
                                                                                rows, place);
}

}  // namespace

HWY_NOINLINE HWY_FLATTEN void take_slow_steps(const Finish& finish, Strided<float> sums,
                                              std::int64_t rows, std::int64_t count,
                                              const gemm::Place& place) {
  for (const Finish::Step& step : std::span(finish.steps).first(finish.slow_steps))
    apply_finish_step(step, sums, rows, count, place);
}

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {

HWY_EXPORT(finish_sums);
HWY_EXPORT(finish_integer_sums);
HWY_EXPORT(finish_values);

namespace gemm {
namespace {

void find_register_steps(Finish& finish) {
  using Kind = Activation::Kind;
  std::span<const Finish::Step> rest = finish.steps;
  const auto ends_with = [&](EpilogueStep::Kind kind) {
    return !rest.empty() && rest.back().step.kind == kind && !rest.back().is_scalar &&
           rest.back().axes.empty();
  };
  const auto drop_if = [&](bool is_taken) { rest = rest.first(rest.size() - (is_taken ? 1 : 0)); };
  finish.scales_columns = ends_with(EpilogueStep::Kind::Multiply) && !rest.back().step.operand &&
                          rest.back().row_stride == 0;
  drop_if(finish.scales_columns);
  if (ends_with(EpilogueStep::Kind::Activation)) {
    const Activation& activation = rest.back().step.activation;
    const bool is_relu = activation.kind == Kind::Relu;
    finish.alpha = is_relu ? 0 : activation.alpha;
    finish.beta = is_relu ? INFINITY : activation.beta;
    finish.clips = (is_relu || activation.kind == Kind::Clip) && finish.alpha <= finish.beta;
    finish.swishes = activation.kind == Kind::HardSwish;
    drop_if(finish.clips || finish.swishes);
  }
  finish.has_residual = ends_with(EpilogueStep::Kind::Add);
  drop_if(finish.has_residual);
  finish.slow_steps = rest.size();
}

void set_codes(Finish& finish, const Quantization& output) {
  finish.code_scale = 1 / output.scale;
  finish.rounded_zero = HWY_NAMESPACE::kRounder - static_cast<float>(output.zero_point);
  const bool clips_last = finish.clips && !finish.scales_columns;
  const std::uint8_t lowest = output.quantize(clips_last ? finish.alpha : -INFINITY);
  finish.rounded_lowest = finish.rounded_zero + static_cast<float>(lowest);
  finish.highest_code = output.quantize(clips_last ? finish.beta : INFINITY);
  if (clips_last) finish.clips = false;
}

}  // namespace

std::optional<Finish> Finish::of(const Epilogue& epilogue, const Operands& in,
                                 std::size_t first_operand, const Extents& shape) {
  const std::int64_t columns = shape.back();
  Finish finish{.output = epilogue.output, .refuses_nan = epilogue.output && may_compute_nan(in)};
  std::size_t slot = first_operand;
  for (const EpilogueStep& source : epilogue.steps) {
    if (!source.suits_layers()) return std::nullopt;
    Step& step = finish.steps.emplace_back(Step{source});
    if (!source.has_operand()) continue;
    step.slot = slot++;
    const Extents operand = *in.type(step.slot).extents();
    const std::int64_t size = element_count(operand);
    if (size == element_count(shape)) {
      step.row_stride = columns;
    } else if (size == 1) {
      step.is_scalar = true;
    } else if (size != columns || operand.back() != columns) {
      step.is_scalar = operand.back() == 1;
      const Extents strides = broadcast_strides(operand, shape);
      for (std::int64_t axis = std::ssize(shape) - 2; axis >= 0; --axis) {
        step.axes.emplace_back(shape[axis], strides[axis]);
      }
    }
  }
  find_register_steps(finish);
  if (finish.output) set_codes(finish, *finish.output);
  return finish;
}

std::int64_t Finish::Step::row_start(std::int64_t row) const {
  std::int64_t start = row * row_stride;
  for (const auto& [size, stride] : axes) {
    start += row % size * stride;
    row /= size;
  }
  return start;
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

void Finish::apply(Strided<float> sums, std::int64_t rows, std::int64_t count,
                   const Place& place) const {
  INGOT_DISPATCH(finish_sums)(*this, sums, rows, count, place);
}

void Finish::apply(Strided<float> sums, const Scaling& scaling, std::int64_t rows,
                   std::int64_t count, const Place& place) const {
  INGOT_DISPATCH(finish_integer_sums)(*this, sums, scaling, rows, count, place);
}

void Finish::apply(const AffineRows& values, std::int64_t rows, const Place& place) const {
  INGOT_DISPATCH(finish_values)(*this, values, rows, place);
}

}  // namespace gemm
}  // namespace ingot
#endif
