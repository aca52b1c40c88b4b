#include "ir/ops/control/scan.h"

#include <utility>

#include "ir/ops/control/bodies.h"
#include "ir/ops/control/pieces.h"

namespace ingot {
namespace {

std::int64_t entry_or_zero(const std::vector<std::int64_t>& list, std::size_t i) {
  return list.empty() ? 0 : list[i];
}

void check_lists(const std::vector<std::int64_t>& axes, const std::vector<std::int64_t>& directions,
                 std::size_t count, std::string_view noun) {
  for (const std::size_t size : {axes.size(), directions.size()}) {
    require(size == 0 || size == count, "it has {}, but {} axes or directions for them",
            counted(count, noun), size);
  }
  for (const std::int64_t direction : directions) {
    require(direction == 0 || direction == 1, "a direction must be 0 or 1, but is {}", direction);
  }
}

/// The scanned axis, if the type certainly has it. Shapes that do not fit are left for the run to
/// refuse, since the node may stand in a branch that is never taken.
std::optional<std::int64_t> known_axis(const Type& type, std::int64_t axis) {
  const std::int64_t rank = type.shape ? std::ssize(*type.shape) : 0;
  return axis >= -rank && axis < rank ? std::optional(normalize_axis(axis, rank)) : std::nullopt;
}

void check_own_inputs(std::int64_t own_inputs, const Operands& in) {
  require(own_inputs >= 1 && std::cmp_less_equal(own_inputs, in.size()),
          "own_inputs is {}, but the node has {}", own_inputs, counted(in.size(), "input"));
}

}  // namespace

Types Scan::body_inputs(const Operands& in) const {
  check_own_inputs(own_inputs, in);
  require(num_scan_inputs >= 1 && num_scan_inputs <= own_inputs,
          "num_scan_inputs is {}, but the node has {}", num_scan_inputs,
          counted(own_inputs, "input"));
  check_lists(scan_input_axes, scan_input_directions, num_scan_inputs, "scan input");
  Types inputs = input_types_from(in, 0);
  for (std::int64_t i = 0; i < num_scan_inputs; ++i) {
    Type& type = inputs[own_inputs - num_scan_inputs + i];
    require(type.is_tensor(), "a scan input must be a tensor, but is {}", type);
    type.contents.reset();
    if (const auto axis = known_axis(type, entry_or_zero(scan_input_axes, i))) {
      type.shape->erase(type.shape->begin() + *axis);
    } else {
      type.shape.reset();
    }
  }
  return inputs;
}

Types Scan::infer(const Operands& in) const {
  Types inputs = body_inputs(in);
  const std::size_t states = own_inputs - num_scan_inputs;
  Dim length;
  for (std::int64_t i = 0; i < num_scan_inputs; ++i) {
    const auto axis = known_axis(in.type(states + i), entry_or_zero(scan_input_axes, i));
    if (axis && !length.is_number()) length = in.dims(states + i)[*axis];
  }
  Types types = infer_iterations(in, inputs, {0, 0, states});
  check_lists(scan_output_axes, scan_output_directions, types.size() - states, "scan output");
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] = i < states
                   ? inputs[i]
                   : stacked_type(types[i], length, entry_or_zero(scan_output_axes, i - states));
  }
  return types;
}

void Scan::evaluate(Inputs in, Outputs out) const {
  const std::size_t states = own_inputs - num_scan_inputs;
  std::vector<std::int64_t> axes;
  std::int64_t length = 0;
  for (std::int64_t i = 0; i < num_scan_inputs; ++i) {
    const Tensor& scanned = in[states + i];
    axes.push_back(normalize_axis(entry_or_zero(scan_input_axes, i), scanned.rank()));
    const std::int64_t size = scanned.shape()[axes.back()];
    require(i == 0 || size == length, "the scan inputs have the lengths {} and {}", length, size);
    length = size;
  }

  std::vector<Datum> arguments = inputs_from(in, 0);
  std::vector<std::vector<Tensor>> scans(out.size());
  for (std::int64_t step = 0; step < length; ++step) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const bool backwards = entry_or_zero(scan_input_directions, i) == 1;
      arguments[states + i] =
          slice_of(in[states + i], axes[i], backwards ? length - 1 - step : step);
    }
    std::vector<Datum> results = in.run_body(0, arguments);
    std::move(results.begin(), results.begin() + states, arguments.begin());
    for (std::size_t i = states; i < out.size(); ++i) scans[i].push_back(results[i].tensor());
  }

  Types unrun;
  if (length == 0) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Tensor& scanned = in[states + i];
      arguments[states + i] = Tensor::zeros(scanned.type(), slice_shape(scanned, axes[i]));
    }
    unrun = in.infer_body(0, arguments);
  }
  for (std::size_t i = 0; i < states; ++i) out.set(i, arguments[i]);
  for (std::size_t i = states; i < out.size(); ++i) {
    const std::int64_t axis = entry_or_zero(scan_output_axes, i - states);
    if (entry_or_zero(scan_output_directions, i - states) == 1) std::ranges::reverse(scans[i]);
    out.set(i, length == 0 ? empty_stack(unrun[i], axis) : stacked(std::move(scans[i]), axis));
  }
}

Types SequenceMap::body_inputs(const Operands& in) const {
  check_own_inputs(own_inputs, in);
  require(in.type(0).is_sequence, "input 0 must be a sequence, but is {}", in.type(0));
  Types inputs = input_types_from(in, 0);
  for (std::int64_t i = 0; i < own_inputs; ++i) {
    if (inputs[i].is_sequence) inputs[i] = in.like(i);
  }
  return inputs;
}

Types SequenceMap::infer(const Operands& in) const {
  Types types = in.infer_body(0, body_inputs(in));
  for (Type& type : types) {
    require(type.is_tensor(), "the body must yield tensors, but yields {}", type);
    type = {.element = type.element, .shape = type.shape, .is_sequence = true};
  }
  return types;
}

void SequenceMap::evaluate(Inputs in, Outputs out) const {
  const std::size_t length = in.datum(0).sequence().items.size();
  std::vector<Datum> arguments = inputs_from(in, 0);
  std::vector<std::size_t> mapped;
  for (std::int64_t i = 0; i < own_inputs; ++i) {
    if (!in.datum(i).is_sequence()) continue;
    const std::size_t size = in.datum(i).sequence().items.size();
    require(size == length, "the sequences have the lengths {} and {}", length, size);
    mapped.push_back(i);
    arguments[i] = Datum();
  }
  std::vector<Sequence> sequences(out.size());
  if (length == 0) {
    const Types unrun = in.infer_body(0, arguments);
    for (std::size_t i = 0; i < out.size(); ++i) sequences[i].element = unrun[i].element;
  }
  for (std::size_t item = 0; item < length; ++item) {
    for (const std::size_t i : mapped) arguments[i] = in.datum(i).sequence().items[item];
    const std::vector<Datum> results = in.run_body(0, arguments);
    for (std::size_t i = 0; i < out.size(); ++i) {
      sequences[i].element = results[i].tensor().type();
      sequences[i].items.push_back(results[i].tensor());
    }
  }
  for (std::size_t i = 0; i < out.size(); ++i) out.set(i, std::move(sequences[i]));
}

}  // namespace ingot
