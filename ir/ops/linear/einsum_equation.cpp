#include "ir/ops/linear/einsum_equation.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"

namespace ingot {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kArrow = "->";

/// A letter's code, or a negative number that counts the axes of an ellipsis from its end. Sorted
/// names are therefore in the order of an implicit output.
using Names = std::vector<std::int64_t>;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

Names read_term(std::string_view term, std::int64_t ellipsis_rank) {
  Names names;
  const std::size_t ellipsis = term.find(kEllipsis);
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (std::int64_t name = -ellipsis_rank; name < 0; ++name) names.push_back(name);
      i += kEllipsis.size() - 1;
    } else {
      require(is_letter(term[i]), "the term {} may hold only letters and one ellipsis",
              quote(term));
      names.push_back(term[i]);
    }
  }
  return names;
}

std::vector<Names> read_inputs(std::string_view text, const std::vector<Dims>& shapes) {
  std::vector<std::string> terms = split(text, ',');
  if (terms.empty()) terms.emplace_back();
  require(terms.size() == shapes.size(), "the equation has {}, but the node has {}",
          counted(terms.size(), "term"), counted(shapes.size(), "input"));
  std::vector<Names> inputs;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::int64_t letters = std::ranges::count_if(terms[i], is_letter);
    inputs.push_back(read_term(terms[i], std::ssize(shapes[i]) - letters));
    require(inputs[i].size() == shapes[i].size(), "the term {} does not fit the shape {}",
            quote(terms[i]), shapes[i]);
  }
  return inputs;
}

Names read_output(std::optional<std::string_view> term, const std::multiset<std::int64_t>& used) {
  const std::int64_t ellipsis_rank = used.empty() ? 0 : std::max<std::int64_t>(-*used.begin(), 0);
  Names names = read_term(term.value_or(kEllipsis), ellipsis_rank);
  for (const std::int64_t name : used) {
    if (!term && name > 0 && used.count(name) == 1) names.push_back(name);
  }
  for (const std::int64_t name : names) {
    require(used.contains(name) && std::ranges::count(names, name) == 1,
            "the output's letter {} must occur once there, and in an input",
            static_cast<char>(name));
  }
  return names;
}

}  // namespace

EinsumEquation::EinsumEquation(std::string_view text, const std::vector<Dims>& shapes) {
  std::string compact(text);
  std::erase(compact, ' ');
  const std::string_view equation = compact;
  const std::size_t arrow = equation.find(kArrow);
  inputs = read_inputs(equation.substr(0, arrow), shapes);

  std::multiset<std::int64_t> used;
  for (const Names& names : inputs) used.insert(names.begin(), names.end());
  std::optional<std::string_view> output_term;
  if (arrow != std::string_view::npos) output_term = equation.substr(arrow + kArrow.size());
  Names by_label = read_output(output_term, used);
  output = identity_permutation(std::ssize(by_label));

  sizes.assign(std::set(used.begin(), used.end()).size(), 1);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::map<std::int64_t, Dim> own_sizes;
    for (std::size_t axis = 0; axis < inputs[i].size(); ++axis) {
      const std::int64_t name = inputs[i][axis];
      const std::int64_t label = std::ranges::find(by_label, name) - by_label.begin();
      if (label == std::ssize(by_label)) by_label.push_back(name);
      inputs[i][axis] = label;
      own_sizes[label] = unify(own_sizes[label], shapes[i][axis], "the sizes along a diagonal");
    }
    for (const auto& [label, size] : own_sizes) {
      require(size == 1 || sizes[label] == 1 || !differ(size, sizes[label]),
              "an axis of input {} has the size {}, but {} gives it the size {} before", i, size,
              quote(text), sizes[label]);
      sizes[label] = broadcast(sizes[label], size);
    }
  }
}

Extents EinsumEquation::strides(std::size_t input, const Extents& shape) const {
  const Extents by_axis = strides_of(shape);
  Extents by_label(sizes.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) by_label[inputs[input][axis]] += by_axis[axis];
  }
  return by_label;
}

ProductLabels::ProductLabels(const Labels& left, const Labels& right, const Labels& kept) {
  const auto holds = [](const Labels& labels, std::int64_t label) {
    return std::ranges::count(labels, label) > 0;
  };
  for (const std::int64_t label : joined(left, right)) {
    Labels& kept_role = !holds(right, label) ? rows : holds(left, label) ? batch : columns;
    Labels& role = holds(kept, label) ? kept_role : summed;
    if (!holds(role, label)) role.push_back(label);
  }
}

Labels joined(Labels first, const Labels& second, const Labels& third) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Permutation positions_in(const Labels& labels, const Labels& wanted) {
  Permutation positions;
  for (const std::int64_t label : wanted) {
    positions.push_back(std::ranges::find(labels, label) - labels.begin());
  }
  return positions;
}

}  // namespace ingot
