// The values of options that are more than a number or a name, and the text of small tensors.
#pragma once

#include "base/option_types.h"
#include "ir/tensor.h"

namespace ingot {

/// As in "1x3x224x224". An empty text is a scalar's shape.
template <>
struct OptionType<Extents> : SingleOption {
  static Extents read(const Given& given);
  static std::string python() { return "Sequence[int]"; }
};

/// Reads one number as a scalar, and several with commas between as a vector. The tensor is i64 if
/// all are whole numbers, `true` or `false`, and otherwise f64. Text that ends in .npy names a
/// file.
template <>
struct OptionType<Tensor> : SingleOption {
  static Tensor read(const Given& given);
  static std::string python() { return "ArrayLike"; }
};

/// Pairs of an output and the input that it feeds in the next run.
using StateLinks = std::vector<std::pair<std::string, std::string>>;

template <>
struct OptionType<StateLinks> : OptionType<std::map<std::string, std::string>> {
  static StateLinks read(const Given& given);
};

/// The outputs among them.
std::set<std::string> fed_back(const StateLinks& links);

struct OutputLimits {
  /// For each output that it can apply to.
  std::optional<double> all;
  /// These take its place.
  std::map<std::string, double> by_output;

  bool empty() const { return !all && by_output.empty(); }
  std::optional<double> of(const std::string& output) const;
};

/// Each is NUMBER or OUTPUT=NUMBER.
template <>
struct OptionType<OutputLimits> : RepeatedOption {
  static OutputLimits read(const Given& given);
  static std::string python() { return "float | Mapping[str, float] | Mapping[str | None, float]"; }
};

std::string extents_text(const Extents& extents);

/// As in "i64 2x2 1,2,3,4". `parse_tensor` gives the same tensor back.
std::string tensor_text(const Tensor& tensor);
Tensor parse_tensor(std::string_view text);

}  // namespace ingot
