#include "ir/ops/signal/fourier.h"

#include "ir/convert.h"
#include "ir/ops/signal/fft.h"

namespace ingot {
namespace {

constexpr std::size_t kDftLength = 1;
constexpr std::size_t kDftAxis = 2;
constexpr std::int64_t kDefaultAxis = -2;
constexpr std::size_t kFrameStep = 1;
constexpr std::size_t kWindow = 2;
constexpr std::size_t kFrameLength = 3;

void check_parts(const Dim& parts, bool must_be_real) {
  require(!differ(parts, 1) || !differ(parts, 2), "the last size must be 1 or 2, but is {}", parts);
  require(!must_be_real || !differ(parts, 1), "a complex signal has no one-sided spectrum");
}

Dim bin_count(const Dim& length, bool onesided) {
  return onesided ? floor_divide(length, 2) + 1 : length;
}

std::vector<Complex> read_complex(const Tensor& tensor, std::int64_t parts) {
  const std::vector<double> numbers = to_vector<double>(tensor);
  std::vector<Complex> values(numbers.size() / parts);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = parts == 1 ? Complex(numbers[i]) : Complex(numbers[2 * i], numbers[(2 * i) + 1]);
  }
  return values;
}

void write_complex(const std::vector<Complex>& values, Tensor& tensor) {
  std::vector<double> numbers;
  for (const Complex& value : values) {
    numbers.push_back(value.real());
    if (tensor.shape().back() == 2) numbers.push_back(value.imag());
  }
  convert_into(Tensor::of(tensor.shape(), numbers), tensor);
}

}  // namespace

Dim single_integer(const Operands& in, std::size_t i, std::int64_t least, std::string_view what) {
  require(!(in.ranked(i) && differ(product(in.dims(i)), 1)), "{} must be one number, but is {}",
          what, in.type(i));
  Dim value = in.contents(i).value_or(Dims(1)).front();
  require(!value.is_number() || value.number() >= least, "{} must be at least {}, but is {}", what,
          least, value);
  return value;
}

Types DFT::infer(const Operands& in) const {
  const std::int64_t rank = in.rank(0);
  require(rank >= 2, "the signal must have at least 2 axes, but is {}", in.type(0));
  check_parts(in.dims(0).back(), onesided && !inverse);
  const bool to_real = onesided && inverse;
  const Dim axis =
      in.has(kDftAxis) ? single_integer(in, kDftAxis, -rank, "the axis") : kDefaultAxis;
  Dims dims = axis.is_number() ? in.dims(0) : Dims(rank);
  dims.back() = to_real ? 1 : 2;
  if (!axis.is_number()) return {{in.element(0), dims}};

  const std::int64_t along = normalize_axis(axis.number(), rank);
  require(along != rank - 1, "the last axis holds the real and imaginary parts, and is no signal");
  Dim length = to_real ? (dims[along] - 1) * 2 : dims[along];
  if (in.has(kDftLength)) length = single_integer(in, kDftLength, 1, "dft_length");
  require(!length.is_number() || length.number() >= 1, "a transform cannot have the length {}",
          length);
  dims[along] = bin_count(length, onesided && !inverse);
  return {{in.element(0), dims}};
}

void DFT::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const std::int64_t axis = normalize_axis(
      in.has(kDftAxis) ? to_scalar<std::int64_t>(in[kDftAxis]) : kDefaultAxis, in[0].rank());
  const AxisSplit split(std::span(in[0].shape()).first(in[0].rank() - 1), axis);
  const std::int64_t bins = out[0].shape()[axis];
  const std::int64_t default_length = inverse ? bins : split.size;
  const std::int64_t length =
      in.has(kDftLength) ? to_scalar<std::int64_t>(in[kDftLength]) : default_length;
  const bool mirrors = onesided && inverse;
  const std::int64_t given = std::min(split.size, mirrors ? (length / 2) + 1 : length);

  const std::vector<Complex> source = read_complex(in[0], in[0].shape().back());
  std::vector<Complex> target(split.outer * bins * split.inner);
  std::vector<Complex> line(length);
  Fft fft(length);
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t inner = 0; inner < split.inner; ++inner) {
      std::ranges::fill(line, 0);
      for (std::int64_t i = 0; i < given; ++i) {
        line[i] = source[(((outer * split.size) + i) * split.inner) + inner];
        if (mirrors && i > 0) line[length - i] = std::conj(line[i]);
      }
      if (inverse) {
        fft.inverse(line);
      } else {
        fft.forward(line);
      }
      for (std::int64_t i = 0; i < bins; ++i) {
        target[(((outer * bins) + i) * split.inner) + inner] = line[i];
      }
    }
  }
  write_complex(target, out[0]);
}

Types STFT::infer(const Operands& in) const {
  const Dims& signal = in.dims(0);
  require(signal.size() == 2 || signal.size() == 3, "the signal must have 2 or 3 axes, but is {}",
          in.type(0));
  if (signal.size() == 3) check_parts(signal.back(), onesided);
  in.require_rank(kWindow, 1);
  in.require_element(kWindow, kFloats);
  const Dim step = single_integer(in, kFrameStep, 1, "frame_step");
  Dim length = in.has(kWindow) ? in.dims(kWindow).front() : signal[1];
  if (in.has(kFrameLength)) {
    const Dim given = single_integer(in, kFrameLength, 1, "frame_length");
    length = in.has(kWindow) ? unify(length, given, "the window's size and frame_length") : given;
  }
  const Dim rest = signal[1] - length;
  require(!(length == 0) && (!rest.is_number() || rest.number() >= 0),
          "a signal of {} samples has no frame of {}", signal[1], length);
  return {{in.element(0),
           Dims{signal[0], floor_divide(rest, step) + 1, bin_count(length, onesided), 2}}};
}

void STFT::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const std::int64_t samples = in[0].shape()[1];
  const auto step = to_scalar<std::int64_t>(in[kFrameStep]);
  const std::vector<double> window =
      in.has(kWindow)
          ? to_vector<double>(in[kWindow])
          : std::vector<double>(
                in.has(kFrameLength) ? to_scalar<std::int64_t>(in[kFrameLength]) : samples, 1);

  const std::vector<Complex> source = read_complex(in[0], in[0].rank() == 3 ? in[0].shape()[2] : 1);
  std::vector<Complex> target;
  std::vector<Complex> line(window.size());
  Fft fft(std::ssize(window));
  for (std::int64_t n = 0; n < out[0].shape()[0]; ++n) {
    for (std::int64_t frame = 0; frame < out[0].shape()[1]; ++frame) {
      const Complex* first = &source[(n * samples) + (frame * step)];
      for (std::size_t i = 0; i < line.size(); ++i) line[i] = first[i] * window[i];
      fft.forward(line);
      target.insert(target.end(), line.begin(), line.begin() + out[0].shape()[2]);
    }
  }
  write_complex(target, out[0]);
}

}  // namespace ingot
