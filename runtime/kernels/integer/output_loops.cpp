#include "runtime/kernels/integer/output_loops.h"

#include <hwy/foreach_target.h>

#include <array>
#include <cmath>
// This must follow foreach_target.h.
#include "runtime/kernels/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

using integer::OutputPass;

/// So many vectors of f32 make one of u8, and share the tests for which steps there are.
constexpr int kVectors = 4;

/// What a pass needs in every lane.
struct Constants {
  explicit Constants(const OutputPass& pass)
      : clamps(pass.lowest != -INFINITY || pass.highest != INFINITY),
        residual_scale(splat(pass.residual_quantization.scale)),
        residual_zero(hn::Set(kIntegerLanes, pass.residual_quantization.zero_point)),
        reciprocal(splat(1 / pass.target_quantization.scale)),
        code_zero(splat(kRounder - static_cast<float>(pass.target_quantization.zero_point))),
        lowest(splat(pass.lowest)),
        highest(splat(pass.highest)) {
    if (pass.target.first == nullptr) return;
    // The clamp is done after rounding, where it also keeps the codes within u8.
    const Floats code_limit = hn::Add(code_zero, splat(UINT8_MAX));
    lowest = hn::Clamp(rounded(lowest), code_zero, code_limit);
    highest = hn::Clamp(rounded(highest), code_zero, code_limit);
  }

  Floats rounded(Floats x) const { return hn::MulAdd(x, reciprocal, splat(kRounder)); }
  Floats clamped(Floats x) const { return at_most(at_least(x, lowest), highest); }
  auto code(Floats x) const {
    return hn::Sub(hn::BitCast(kIntegerLanes, clamped(rounded(x))),
                   hn::BitCast(kIntegerLanes, code_zero));
  }

  bool clamps;
  Floats residual_scale;
  hn::Vec<decltype(kIntegerLanes)> residual_zero;
  Floats reciprocal;
  Floats code_zero;  ///< What `rounded` gives for the code 0.
  Floats lowest;
  Floats highest;
};

template <int Count, class Step>
HWY_INLINE void update(std::array<Floats, Count>& values, std::int64_t channel, const Step& step) {
  HWY_UNROLL(4)
  for (int i = 0; i < Count; ++i) values[i] = step(values[i], channel + (i * kLanes));
}

template <int Count>
HWY_INLINE void store_output_codes(const std::array<Floats, Count>& values,
                                   const Constants& constants, std::uint8_t* codes,
                                   std::size_t size) {
  const hn::Repartition<std::int16_t, Lanes> words;
  const auto two = [&](int i) HWY_ATTR {
    return hn::OrderedDemote2To(words, constants.code(values[i]), constants.code(values[i + 1]));
  };
  if constexpr (Count == kVectors) {
    const hn::Repartition<std::uint8_t, Lanes> bytes;
    hn::StoreU(hn::OrderedDemote2To(bytes, two(0), two(2)), bytes, codes);
  } else if constexpr (Count == 2) {
    const hn::Rebind<std::uint8_t, decltype(words)> bytes;
    hn::StoreU(hn::DemoteTo(bytes, two(0)), bytes, codes);
  } else {
    store(hn::DemoteTo(kByteLanes, constants.code(values[0])), kByteLanes, codes, size);
  }
}

/// Does `Count` vectors of `size` elements in each row, from this channel on.
template <int Count>
HWY_INLINE void run_columns(const OutputPass& pass, const Constants& constants,
                            std::int64_t channel, std::size_t size) {
  const auto reals = [size](const float* from) HWY_ATTR { return load(kFloatLanes, from, size); };
  for (std::int64_t row = 0; row < pass.row_count; ++row) {
    std::array<Floats, Count> values{};
    const auto apply = [&](const auto& step) HWY_ATTR { update<Count>(values, channel, step); };
    apply([&](Floats /*x*/, std::int64_t at) HWY_ATTR { return reals(pass.values[row] + at); });
    if (pass.scales != nullptr) {
      apply([&](Floats x, std::int64_t at) HWY_ATTR {
        return hn::MulAdd(hn::ConvertTo(kFloatLanes, hn::BitCast(kIntegerLanes, x)),
                          reals(pass.scales + at), reals(pass.biases + at));
      });
    }
    if (pass.channel_factors != nullptr) {
      apply([&](Floats x, std::int64_t at)
                HWY_ATTR { return hn::Mul(x, reals(pass.channel_factors + at)); });
    }
    if (pass.row_factors != nullptr) {
      const Floats factor = splat(pass.row_factors[row]);
      apply([&](Floats x, std::int64_t /*at*/) HWY_ATTR { return hn::Mul(x, factor); });
    }
    if (pass.channel_terms != nullptr) {
      apply([&](Floats x, std::int64_t at)
                HWY_ATTR { return hn::Add(x, reals(pass.channel_terms + at)); });
    }
    if (pass.real_residual.first != nullptr) {
      apply([&](Floats x, std::int64_t at)
                HWY_ATTR { return hn::Add(x, reals(pass.real_residual[row] + at)); });
    }
    if (pass.residual.first != nullptr) {
      apply([&](Floats x, std::int64_t at) HWY_ATTR {
        const auto codes =
            hn::PromoteTo(kIntegerLanes, load(kByteLanes, pass.residual[row] + at, size));
        return hn::MulAdd(hn::ConvertTo(kFloatLanes, hn::Sub(codes, constants.residual_zero)),
                          constants.residual_scale, x);
      });
    }
    if (pass.target.first != nullptr) {
      if (pass.refuses_nan) {
        NanWatch watch;
        apply([&](Floats x, std::int64_t /*at*/) HWY_ATTR {
          watch.see(x, size);
          return x;
        });
        watch.refuse_any();
      }
      store_output_codes<Count>(values, constants, pass.target[row] + channel, size);
      continue;
    }
    if (constants.clamps) {
      apply([&](Floats x, std::int64_t /*at*/) HWY_ATTR { return constants.clamped(x); });
    }
    apply([&](Floats x, std::int64_t at) HWY_ATTR {
      store(x, kFloatLanes, pass.real_target[row] + at, size);
      return x;
    });
  }
}

/// Takes a copy, which the compiler knows that no store changes.
HWY_FLATTEN void run_output_pass(const OutputPass& shared) {
  const OutputPass pass = shared;
  const Constants constants(pass);
  std::int64_t channel = 0;
  for (; channel + (kVectors * kLanes) <= pass.channel_count; channel += kVectors * kLanes) {
    run_columns<kVectors>(pass, constants, channel, kLanes);
  }
  if (channel + (2 * kLanes) <= pass.channel_count) {
    run_columns<2>(pass, constants, channel, kLanes);
    channel += 2 * kLanes;
  }
  if (channel + kLanes <= pass.channel_count) {
    run_columns<1>(pass, constants, channel, kLanes);
    channel += kLanes;
  }
  if (channel < pass.channel_count) {
    run_columns<1>(pass, constants, channel, pass.channel_count - channel);
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/kernels/dispatch.h"

namespace ingot {

HWY_EXPORT(run_output_pass);

void integer::run_output_pass(const OutputPass& pass) { INGOT_DISPATCH(run_output_pass)(pass); }

}  // namespace ingot
#endif
