// The output is made row by row, where a row starts at the last axis that changes. The axes in
// front of it choose and weigh the input's rows, and that axis is then resampled within the row.
#include "runtime/kernels/image/resize.h"

#include <cstring>

#include "ir/ops/vision/resize_taps.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/finite_guard.h"
#include "runtime/kernels/image/resize_rows.h"

namespace ingot {
namespace {

/// Output row r is the sum of the input rows in [r * width, (r + 1) * width).
struct RowSources {
  std::int64_t width = 1;
  std::vector<std::int64_t> rows{0};
  std::vector<float> weights{1};
  std::int64_t input_rows = 1;

  std::int64_t output_rows() const { return std::ssize(rows) / width; }
};

AxisTaps unchanged_axis(std::int64_t size) {
  return {.input_size = size,
          .output_size = size,
          .indices = identity_permutation(size),
          .weights = std::vector<double>(size, 1)};
}

RowSources with_axis(const RowSources& outer, const AxisTaps& taps) {
  RowSources result{outer.width * taps.width, {}, {}, outer.input_rows * taps.input_size};
  for_each_index(Extents{outer.output_rows(), taps.output_size, outer.width, taps.width},
                 [&](const Extents& index) {
                   const std::int64_t i = (index[0] * outer.width) + index[2];
                   const std::int64_t k = (index[1] * taps.width) + index[3];
                   result.rows.push_back((outer.rows[i] * taps.input_size) + taps.indices[k]);
                   result.weights.push_back(outer.weights[i] * static_cast<float>(taps.weights[k]));
                 });
  return result;
}

/// The sources within one plane: the axes from the first that changes to just before the last.
RowSources row_sources(const Extents& input, const std::vector<AxisTaps>& tables) {
  RowSources sources;
  for (std::int64_t axis = tables.front().axis; axis < tables.back().axis; ++axis) {
    const auto taps = std::ranges::find(tables, axis, &AxisTaps::axis);
    sources = with_axis(sources, taps != tables.end() ? *taps : unchanged_axis(input[axis]));
  }
  return sources;
}

class ResizeKernel : public Kernel {
 public:
  ResizeKernel(const Extents& input, std::vector<AxisTaps> tables, float extrapolation_value)
      : tables_(std::move(tables)),
        sources_(row_sources(input, tables_)),
        planes_(element_count(input, 0, tables_.front().axis)),
        inner_(AxisSplit(input, tables_.back().axis).inner),
        pitch_(inner_),
        extrapolation_value_(extrapolation_value) {}

  void run(Inputs in, Outputs out, std::byte* scratch) final {
    const std::int64_t rows = sources_.output_rows();
    parallel_for(planes_ * rows, output_row(), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t plane = begin / rows; plane * rows < end; ++plane) {
        const std::size_t bytes = byte_width(in[0].type());
        resize_rows(
            in[0].data() + (plane * sources_.input_rows * input_row() * bytes),
            out[0].mutable_data() + (plane * rows * last_axis().output_size * pitch_ * bytes),
            std::max<std::int64_t>(begin - (plane * rows), 0), std::min(end - (plane * rows), rows),
            scratch);
      }
    });
    fill_outside(tables_, extrapolation_value_, out[0]);
  }

 protected:
  /// Makes the rows [begin, end) of one plane.
  virtual void resize_rows(const std::byte* input, std::byte* output, std::int64_t begin,
                           std::int64_t end, std::byte* scratch) const = 0;

  const RowSources& sources() const { return sources_; }
  const AxisTaps& last_axis() const { return tables_.back(); }
  std::int64_t inner() const { return inner_; }
  std::int64_t input_row() const { return last_axis().input_size * inner_; }
  std::int64_t output_row() const { return last_axis().output_size * inner_; }

  /// The distance in the output from one run of `inner()` elements to the next.
  std::int64_t pitch() const { return pitch_; }
  void set_pitch(std::int64_t pitch) { pitch_ = pitch; }
  bool extrapolates() const {
    return std::ranges::any_of(tables_, [](const AxisTaps& taps) { return !taps.outside.empty(); });
  }

 private:
  std::vector<AxisTaps> tables_;
  RowSources sources_;
  std::int64_t planes_;
  std::int64_t inner_;
  std::int64_t pitch_;
  float extrapolation_value_;
};

/// With `Bytes` above 0, the compiler turns each copy into one move.
template <std::size_t Bytes>
void select_chunks(const std::byte* from, std::span<const std::int64_t> indices, std::size_t bytes,
                   std::byte* to) {
  const std::size_t size = Bytes > 0 ? Bytes : bytes;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::memcpy(to + (i * size), from + (indices[i] * size), size);
  }
}

auto* chunk_selector(std::size_t bytes) {
  switch (bytes) {
    case 1:
      return select_chunks<1>;
    case 2:
      return select_chunks<2>;
    case 4:
      return select_chunks<4>;
    case 8:
      return select_chunks<8>;
    default:
      return select_chunks<0>;
  }
}

class NearestKernel final : public ResizeKernel {
 public:
  NearestKernel(const Extents& input, std::vector<AxisTaps> tables, float extrapolation_value,
                ElementType type)
      : ResizeKernel(input, std::move(tables), extrapolation_value),
        bytes_(byte_width(type)),
        keeps_channels_last_(last_axis().axis + 2 == std::ssize(input)) {}

  std::string name() const override { return "vector:resize_nearest"; }

  bool spread_rows(std::int64_t pitch) override {
    if (!keeps_channels_last_ || extrapolates()) return false;
    set_pitch(pitch);
    return true;
  }

 private:
  void resize_rows(const std::byte* input, std::byte* output, std::int64_t begin, std::int64_t end,
                   std::byte* /*scratch*/) const override {
    if (pitch() != inner()) {
      spread_pixels(input, output, begin, end);
      return;
    }
    const auto select = chunk_selector(inner() * bytes_);
    const std::vector<std::int64_t>& rows = sources().rows;
    const std::size_t row_bytes = output_row() * bytes_;
    for (std::int64_t row = begin; row < end; ++row) {
      std::byte* target = output + (row * row_bytes);
      if (row > begin && rows[row] == rows[row - 1]) {
        std::memcpy(target, target - row_bytes, row_bytes);
      } else {
        select(input + (rows[row] * input_row() * bytes_), last_axis().indices, inner() * bytes_,
               target);
      }
    }
  }

  void spread_pixels(const std::byte* input, std::byte* output, std::int64_t begin,
                     std::int64_t end) const {
    const std::size_t pixel_bytes = inner() * bytes_;
    output += begin * last_axis().output_size * pitch() * bytes_;
    for (const std::int64_t row : std::span(sources().rows).subspan(begin, end - begin)) {
      const std::byte* source = input + (row * input_row() * bytes_);
      for (const std::int64_t index : last_axis().indices) {
        std::memcpy(output, source + (index * pixel_bytes), pixel_bytes);
        output += pitch() * bytes_;
      }
    }
  }

  std::size_t bytes_;
  bool keeps_channels_last_;
};

class FilterKernel final : public ResizeKernel {
 public:
  FilterKernel(const Extents& input, std::vector<AxisTaps> tables, float extrapolation_value)
      : ResizeKernel(input, std::move(tables), extrapolation_value),
        filter_(last_axis(), inner()) {}

  std::string name() const override { return "vector:resize_filter"; }
  std::size_t scratch_bytes() const override {
    return thread_count() * padded_row() * sizeof(float);
  }

 private:
  std::int64_t padded_row() const { return input_row() + RowFilter::kPadding; }

  void resize_rows(const std::byte* input, std::byte* output, std::int64_t begin, std::int64_t end,
                   std::byte* scratch) const override {
    float* blended = reinterpret_cast<float*>(scratch) + (thread_index() * padded_row());
    const std::int64_t width = sources().width;
    for (std::int64_t row = begin; row < end; ++row) {
      blend_rows(reinterpret_cast<const float*>(input), input_row(),
                 std::span(sources().rows).subspan(row * width, width),
                 &sources().weights[row * width], blended);
      filter_.apply(blended, reinterpret_cast<float*>(output) + (row * output_row()));
    }
  }

  RowFilter filter_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_resize(const KernelRequest& request) {
  const Resize& op = *request.op.as<Resize>();
  const ElementType type = request.in.element(0);
  const bool is_nearest = op.mode == Interpolation::Nearest;
  const std::optional<std::vector<ResizedAxis>> axes = op.resized_axes(request.in);
  if (!axes || (!is_nearest && type != ElementType::F32)) return nullptr;
  const Extents input = request.input_shape(0);
  std::vector<AxisTaps> tables = resize_taps(op, *axes);
  if (tables.empty()) tables.push_back(unchanged_axis(input.front()));
  if (is_nearest) {
    return std::make_unique<NearestKernel>(input, std::move(tables), op.extrapolation_value, type);
  }
  if (element_count(input, tables.back().axis, std::ssize(input)) > INT32_MAX) return nullptr;
  return guard_for_finite_data(
      request, std::make_unique<FilterKernel>(input, std::move(tables), op.extrapolation_value));
}

}  // namespace ingot
