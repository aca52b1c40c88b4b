#include "pipeline/data/generated.h"

#include "ir/convert.h"
#include "pipeline/data/decoder_inputs.h"
#include "pipeline/data/random_values.h"

namespace ingot {
namespace {

/// A size for each group of dynamic dimensions.
using Choice = std::map<std::string, std::int64_t>;

/// Larger inputs are not tried unless the user asks for them.
constexpr std::int64_t kMaxGuessedElements = std::int64_t{1} << 25;
/// With more groups than this, they all get the same size.
constexpr std::size_t kMaxVariedGroups = 6;
constexpr std::size_t kSequenceLength = 2;

/// Dimensions with one label form a group, and one without a label stands alone.
std::string group_of(const GraphInput& input, std::size_t axis) {
  const std::string& label = input.label(axis);
  return label.empty() || label == "?" ? to_string(input_symbol(input.name, axis)) : label;
}

/// The dynamic dimensions of the inputs that have to be fed.
struct Groups {
  Groups(const Graph& graph, const Generation& generation) : decoder(graph) {
    const InputSizes& sizes = generation.sizes;
    std::set<std::string> leading;
    for (const GraphInput& input : graph.inputs()) {
      const auto given = sizes.shapes.find(input.name);
      if (input.default_value && given == sizes.shapes.end()) continue;
      inputs.push_back(&input);
      const std::optional<Dims>& dims = input.value->type.shape;
      require(dims || given != sizes.shapes.end(),
              "the input {} has no declared shape; give one with --shape, or give {}",
              quote(input.name), generation.data_flag);
      for (std::size_t axis = 0; dims && axis < dims->size(); ++axis) {
        if ((*dims)[axis].is_number()) continue;
        const std::string group = group_of(input, axis);
        if (given != sizes.shapes.end()) {
          fixed[group] = given->second[axis];
        } else if (sizes.dims.contains(input.label(axis))) {
          fixed[group] = sizes.dims.at(input.label(axis));
        }
        free.insert(group);
        if (mentions(group, "batch")) batch.insert(group);
        if (axis == 0) leading.insert(group);
        const auto counts_channels = [](const Dim& dim) {
          return dim.is_number() && dim.number() <= 4;
        };
        is_spatial = is_spatial || (dims->size() == 4 && axis == 2 &&
                                    (counts_channels((*dims)[1]) || (*dims)[3] == 3));
      }
    }
    is_spatial = is_spatial && decoder.tokens() == nullptr;
    if (batch.empty()) batch = leading;
    std::erase_if(free, [&](const auto& it) { return fixed.contains(it) || batch.contains(it); });
  }

  DecoderInputs decoder;
  std::vector<const GraphInput*> inputs;
  Choice fixed;
  std::set<std::string> batch;
  std::set<std::string> free;
  bool is_spatial = false;
};

/// No two variants share a size, so a model that takes few sizes still meets several. The large
/// ones are for models that need a long signal.
Extents unusual_sizes(bool is_spatial, unsigned variant) {
  if (variant == 0) return {};
  const std::array<Extents, 3> pictures = {{{160, 320}, {97, 96, 288}, {128, 384}}};
  const std::array<Extents, 3> others = {{{7, 8, 48, 1024}, {33, 40, 96, 2000}, {64, 24, 1600}}};
  return (is_spatial ? pictures : others).at((variant - 1) % others.size());
}

/// The likeliest first. Beside equal sizes, each group in turn is doubled, as a mask over past and
/// new tokens is, or stands alone, as a length beside unlabelled batches does.
std::vector<Choice> choices_for(const Groups& groups, const Generation& generation) {
  std::vector<Choice> choices;
  const auto add = [&](std::int64_t rows, std::int64_t size, const Choice& exception = {}) {
    Choice choice = groups.fixed;
    choice.insert(exception.begin(), exception.end());
    for (const std::string& group : groups.batch) choice.emplace(group, rows);
    for (const std::string& group : groups.free) choice.emplace(group, size);
    if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
  };
  const Extents usual = {groups.is_spatial ? 224 : 16, 32, 64, 128, 224, 256, 512, 16, 4, 3, 2, 1};
  Extents sizes = unusual_sizes(groups.is_spatial, generation.variant);
  sizes.insert(sizes.end(), usual.begin(), usual.end());
  for (const std::int64_t rows : {generation.batch, std::int64_t{1}}) {
    for (const std::int64_t size : sizes) {
      // Equal sizes would hide that two axes were swapped.
      if (generation.variant > 0 && groups.free.size() > 1) {
        add(rows, size, {{*groups.free.rbegin(), size + (groups.is_spatial ? 32 : 8)}});
      }
      add(rows, size);
      if (groups.free.size() > kMaxVariedGroups) continue;
      for (const std::string& group : groups.free) add(rows, size, {{group, 2 * size}});
      for (const std::string& group : groups.free) add(rows, rows, {{group, size}});
    }
  }
  // The first axis may be no batch at all.
  for (const std::int64_t size : sizes) add(size, size);
  return choices;
}

Extents chosen_shape(const GraphInput& input, const InputSizes& sizes, const Choice& choice) {
  if (sizes.shapes.contains(input.name)) return sizes.shapes.at(input.name);
  Extents shape;
  for (const Dim& dim : *input.value->type.shape) {
    shape.push_back(dim.is_number() ? dim.number() : choice.at(group_of(input, shape.size())));
  }
  return shape;
}

Tensor with_padding(const Tensor& mask) {
  if (mask.rank() == 0 || mask.size() == 0 || mask.shape().back() == 1) return mask;
  std::vector<double> values = to_vector<double>(mask);
  values.back() = 0;
  return convert(Tensor::of(mask.shape(), values), mask.type());
}

Sample make_sample(const Groups& groups, const Generation& generation, const Choice& choice,
                   bool wide) {
  Sample sample{formatted("generated {}", generation.seed)};
  if (!groups.batch.empty())
    sample.rows = std::max<std::int64_t>(choice.at(*groups.batch.begin()), 1);
  std::mt19937 random(generation.seed);
  // Inputs that are never negative suit roots and logarithms, which would otherwise give only NaN.
  const auto holds_data = [](const GraphInput* input) {
    return !input->value->type.shape || input->value->type.shape->size() > 1;
  };
  const Spread spread{.negative = generation.seed % 2 == 0,
                      .wide = wide,
                      .has_settings = std::ranges::any_of(groups.inputs, holds_data)};
  for (const GraphInput* input : groups.inputs) {
    const Extents shape = chosen_shape(*input, generation.sizes, choice);
    Sequence items{input->value->type.element};
    const bool is_sequence = input->value->type.is_sequence;
    while (items.items.size() < (is_sequence ? kSequenceLength : 1)) {
      items.items.push_back(random_values(*input, shape, spread, random));
    }
    sample.feed[input->name] = is_sequence ? Datum(items) : Datum(items.items.front());
  }
  // Random positions and a mask of any length would try only a decoder's fallback.
  groups.decoder.forget_description(sample.feed, generation.sizes.shapes);
  groups.decoder.complete(sample.feed);
  for (auto& [name, datum] : sample.feed) {
    if (generation.is_padded && datum.is_tensor() && mentions(name, "mask"))
      datum = with_padding(datum.tensor());
  }
  return sample;
}

}  // namespace

void check_sizes(const Graph& graph, const InputSizes& sizes) {
  for (const auto& [name, shape] : sizes.shapes) {
    const auto input = std::ranges::find(graph.inputs(), name, &GraphInput::name);
    require(input != graph.inputs().end(), "--shape names {}, which is no input", quote(name));
    const Type& type = input->value->type;
    const auto fits = [](const Dim& dim, std::int64_t size) { return !differ(dim, size); };
    require(!type.shape || std::ranges::equal(*type.shape, shape, fits),
            "--shape gives {} for the input {}, which is {}", shape, quote(name), type);
  }
  for (const auto& [label, size] : sizes.dims) {
    const auto has_label = [&](const GraphInput& input) {
      const std::optional<Dims>& dims = input.value->type.shape;
      for (std::size_t axis = 0; dims && axis < dims->size(); ++axis) {
        if (input.label(axis) == label && !differ((*dims)[axis], size)) return true;
      }
      return false;
    };
    require(std::ranges::any_of(graph.inputs(), has_label),
            "--dim names {}, which is no dynamic dimension of an input", quote(label));
  }
}

Sample generate_sample(const Graph& graph, const Generation& generation,
                       const std::function<void(const Sample&)>& attempt) {
  check_sizes(graph, generation.sizes);
  const Groups groups(graph, generation);
  std::string first_refusal;
  for (const Choice& choice : choices_for(groups, generation)) {
    const auto is_huge = [&](const GraphInput* input) {
      return element_count(chosen_shape(*input, generation.sizes, choice)) > kMaxGuessedElements;
    };
    if (!first_refusal.empty() && std::ranges::any_of(groups.inputs, is_huge)) continue;
    // Nearly constant data magnifies rounding, but wide integers may be indices that do not fit.
    for (const bool wide : {true, false}) {
      Sample sample = make_sample(groups, generation, choice, wide);
      try {
        attempt(sample);
        return sample;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
        if (first_refusal.empty()) first_refusal = error.what();
      }
    }
  }
  invalid("the model runs on no generated input, so give {} or --shape: {}", generation.data_flag,
          first_refusal);
}

}  // namespace ingot
