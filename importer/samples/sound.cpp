#include "importer/samples/sound.h"

#include <sndfile.h>

#include <cmath>
#include <numeric>

#include "base/file_kind.h"
#include "base/limits.h"
#include "importer/samples/memory_file.h"

namespace ingot {
namespace {

/// Grows with what is decoded, and not with what the header claims.
std::vector<float> decode_sound(const SharedBytes& file, const Notes& notes) {
  if (!is_sound(file.text())) refuse_file(file, "WAV or FLAC sound");
  MemoryFile memory{file.bytes};
  SF_VIRTUAL_IO access{MemoryFile::length, MemoryFile::seek, MemoryFile::read, nullptr,
                       MemoryFile::tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound(
      sf_open_virtual(&access, SFM_READ, &info, &memory), sf_close);
  require(sound != nullptr, "the sound cannot be decoded: {}", printable(sf_strerror(nullptr)));
  if (notes)
    notes(formatted("sound at {} Hz is fed at that rate, with no resampling", info.samplerate));

  constexpr sf_count_t kBlock = 4096;
  std::vector<float> block(kBlock * info.channels);
  std::vector<float> mono;
  while (const sf_count_t count = sf_readf_float(sound.get(), block.data(), kBlock)) {
    require_within_tensor_limit((mono.size() + count) * sizeof(float), "the sound");
    for (auto at = block.begin(); at < block.begin() + (count * info.channels); at += info.channels)
      mono.push_back(std::accumulate(at, at + info.channels, 0.0F) /
                     static_cast<float>(info.channels));
  }
  require(std::ssize(mono) == info.frames || info.frames == SF_COUNT_MAX,
          "the sound is damaged or truncated: it ends after {} of its {} samples", mono.size(),
          info.frames);
  require(!mono.empty(), "it holds no sound");
  return mono;
}

/// Beside it there may be a batch, and axes of size 1.
std::size_t time_axis(const Port& input, const Dims& dims) {
  std::vector<std::size_t> longer;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1) longer.push_back(axis);
  }
  if (longer.size() == 2 && longer.front() == 0 && !dims[0].is_number()) return longer.back();
  require(longer.size() == 1,
          "the input {} is {}, which is no single waveform; compute its features, and save them as "
          ".npy",
          quote(input.name), input.type);
  return longer.front();
}

}  // namespace

bool is_sound(std::string_view start) {
  constexpr std::size_t kFormAt = 8;
  const bool is_chunked =
      start.starts_with("RIFF") || start.starts_with("RIFX") || start.starts_with("RF64");
  return start.starts_with("fLaC") ||
         (is_chunked && start.size() > kFormAt && start.substr(kFormAt).starts_with("WAVE"));
}

Tensor read_sound(const SharedBytes& file, const Port& input, const SampleOptions& options) {
  const Dims dims = input.type.shape.value_or(Dims{1, Dim()});
  const std::size_t axis = time_axis(input, dims);
  const std::int64_t frame = dims[axis].is_number() ? dims[axis].number() : options.frame;
  require(options.frame == 0 || options.frame == frame, "--frame is {}, but the input {} is {}",
          options.frame, quote(input.name), input.type);
  std::vector<float> wave = decode_sound(file, options.notes);
  Extents shape(dims.size(), 1);
  shape[axis] = frame > 0 ? frame : std::ssize(wave);
  if (frame > 0) {
    require_within_tensor_limit(checked_multiply(frame, sizeof(float)), "a frame");
    shape.insert(shape.begin(), ceil_divide(std::ssize(wave), frame));
    wave.resize(element_count(shape));
  }
  if (input.type.element != ElementType::I16) return Tensor::of(shape, wave);
  std::vector<std::int16_t> codes;
  for (const float value : wave)
    codes.push_back(std::clamp<long>(std::lrint(value * -INT16_MIN), INT16_MIN, INT16_MAX));
  return Tensor::of(shape, codes);
}

}  // namespace ingot
