#include "passes/quantize/equalize/channel_group.h"

#include <numeric>

#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/vision/resize.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

using Member = ChannelGroup::Member;

std::int64_t rank(const Value* value) { return std::ssize(*value->type.shape); }

/// 0 unless it is an activation with a fixed number of channels on that axis.
std::int64_t channel_count(const Value* value, std::int64_t axis) {
  if (!is_activation_tensor(value) || !value->type.shape || axis < 0 || axis >= rank(value))
    return 0;
  const Dim& size = (*value->type.shape)[axis];
  return size.is_number() ? size.number() : 0;
}

/// The axis in `other` that holds the same channels, if a reshape joins the two. Otherwise -1.
std::int64_t axis_after_reshape(const Value* value, std::int64_t axis, const Value* other) {
  if (!other->type.shape) return -1;
  const auto inner = [](const Value* tensor, std::int64_t at) {
    return product(std::span(*tensor->type.shape).subspan(at + 1));
  };
  for (std::int64_t at = rank(other) - 1; at >= 0; --at) {
    if (channel_count(other, at) == channel_count(value, axis) &&
        inner(other, at) == inner(value, axis)) {
      return at;
    }
  }
  return -1;
}

/// Whether f(s * x) = s * f(x) for positive factors s along this axis, where x is every input that
/// is an activation.
bool commutes_with_scaling(const Node& node, std::int64_t axis) {
  const Operator& op = node.op();
  if (pooling_of(op)) return axis == 1;
  if (const auto* resize = op.as<Resize>()) {
    return axis == 1 && resize->coordinate_transformation_mode != CoordinateMode::TfCropAndResize;
  }
  if (const std::optional<Activation> activation = op.activation(node.operands())) {
    return activation->kind == Activation::Kind::Relu ||
           activation->kind == Activation::Kind::LeakyRelu;
  }
  if (op.is<PRelu>()) return node.input(1)->constant() != nullptr;
  return is_any_of<Add, Sub, Sum, Max, Min, Concat>(node);
}

bool reads_all_as_data(const Node& node) {
  return is_any_of<Add, Sub, Sum, Max, Min, Concat>(node);
}

/// The slots of the constants that have to be multiplied, for the node's output to be. Nothing if
/// that cannot be done. The node passes the factors on to its data unless `takes_factors`.
struct ConstantSlots {
  std::vector<std::size_t> slots;
  bool takes_factors;
};

std::optional<ConstantSlots> constants_of(const Node& node, std::int64_t axis) {
  const Dims& shape = *node.output()->type.shape;
  const auto is_per_channel = [&](std::size_t slot) {
    return per_channel_values(node.input(slot), shape, axis).has_value();
  };
  if (node.op().is<BatchNormalization>()) {
    if (axis == 1 && channel_affine(node, node.input(0), 1)) return ConstantSlots{{1, 2}, true};
  } else if (is_any_of<LayerNormalization, RMSNormalization>(node)) {
    const auto fits = [&](std::size_t slot) {
      return is_per_channel(slot) && node.input(slot)->constant()->size() == shape[axis].number();
    };
    if (fits(1) && node.input(2) == nullptr) return ConstantSlots{{1}, true};
    if (fits(1) && fits(2)) return ConstantSlots{{1, 2}, true};
  } else if (is_any_of<Mul, Add, Sub>(node)) {
    for (const std::size_t slot : {0, 1}) {
      if (is_per_channel(slot)) return ConstantSlots{{slot}, node.op().is<Mul>()};
    }
  }
  return std::nullopt;
}

void scale_constant(Graph& graph, Node& node, std::size_t slot, const Member& output,
                    const std::vector<double>& factors) {
  const Tensor& old = *node.input(slot)->constant();
  const std::int64_t channels = std::ssize(factors);
  Extents shape = old.shape();
  if (old.size() != channels) {
    shape.assign(rank(output.value) - output.axis, 1);
    shape[0] = channels;
  }
  std::vector<double> values(channels);
  for (std::int64_t i = 0; i < channels; ++i) {
    values[i] = old.values<float>()[i % old.size()] * factors[i];
  }
  replace_constant(graph, node, slot, to_f32_vector(values).reshaped(shape));
}

class GroupFinder {
 public:
  explicit GroupFinder(Graph& graph) : graph_(graph) {}

  ChannelGroup find(Value* start, std::int64_t axis) {
    member(start, axis);
    for (std::size_t next = 0; next < group_.members.size(); ++next) {
      // Copies, since the list grows.
      Value* value = group_.members[next].value;
      const std::int64_t own_axis = group_.members[next].axis;
      require(!value->is_graph_output() && value->producer() != nullptr &&
              follow_producer(*value->producer(), value, own_axis));
      for (const Use& use : value->uses()) require(follow_reader(use, next));
    }
    number_factors();
    return std::move(group_);
  }

 private:
  void require(bool holds) { group_.is_closed = group_.is_closed && holds; }

  /// Its channels start with factors of their own. Nothing if it cannot be a member on this axis.
  std::optional<std::size_t> member(Value* value, std::int64_t axis) {
    const std::int64_t channels = channel_count(value, axis);
    if (channels == 0) {
      require(false);
      return std::nullopt;
    }
    const auto [entry, is_new] = indices_.try_emplace(value, group_.members.size());
    if (is_new) {
      std::vector<std::size_t> own(channels);
      std::iota(own.begin(), own.end(), parents_.size());
      parents_.insert(parents_.end(), own.begin(), own.end());
      group_.members.push_back({value, axis, std::move(own)});
    }
    require(group_.members[entry->second].axis == axis);
    return group_.members[entry->second].axis == axis ? std::optional(entry->second) : std::nullopt;
  }

  std::size_t root(std::size_t factor) {
    while (parents_[factor] != factor) factor = parents_[factor] = parents_[parents_[factor]];
    return factor;
  }

  /// Ties the input's channels to the output's from `offset` on.
  bool tie(Value* input, std::int64_t input_axis, std::size_t output, std::size_t offset) {
    const std::optional<std::size_t> index = member(input, input_axis);
    if (!index) return false;
    const std::vector<std::size_t>& own = group_.members[*index].factor_of;
    for (std::size_t i = 0; i < own.size(); ++i) {
      parents_[root(own[i])] = root(group_.members[output].factor_of.at(offset + i));
    }
    return true;
  }

  bool works_on(const Layer& layer, const Value* value, std::int64_t axis) const {
    return !layer.obstacle() && layer.is_scalable() &&
           normalize_axis(layer.channel_axis(), rank(value)) == axis;
  }

  bool follow_producer(Node& node, Value* value, std::int64_t axis) {
    if (node.output_count() != 1) return false;
    if (const std::optional<Layer> layer = as_layer(graph_, node)) {
      return works_on(*layer, value, axis) && layer->bias();
    }
    const std::size_t output = indices_.at(value);
    if (node.op().has(Trait::Reshapes)) {
      return tie(node.input(0), axis_after_reshape(value, axis, node.input(0)), output, 0);
    }
    const std::optional<ConstantSlots> constants = constants_of(node, axis);
    if (constants && constants->takes_factors) return true;
    if (!commutes_with_scaling(node, axis)) return false;
    const auto* concat = node.op().as<Concat>();
    const bool joins_channels =
        concat != nullptr && normalize_axis(concat->axis, rank(value)) == axis;
    std::size_t offset = 0;
    for (std::size_t slot = 0; slot < (reads_all_as_data(node) ? node.inputs().size() : 1);
         ++slot) {
      if (constants && constants->slots.front() == slot) continue;
      Value* input = node.input(slot);
      const std::int64_t channels = channel_count(input, axis);
      if (channels == 0 || rank(input) != rank(value) ||
          (!joins_channels && channels != channel_count(value, axis)) ||
          !tie(input, axis, output, offset)) {
        return false;
      }
      if (joins_channels) offset += channels;
    }
    return true;
  }

  /// A node that passes the factors on is checked when its output's turn comes.
  bool follow_reader(const Use& use, std::size_t index) {
    Node& node = *use.node;
    const Value* value = group_.members[index].value;
    const std::int64_t axis = group_.members[index].axis;
    if (node.op().has(Trait::ReadsShapeOnly)) return true;
    if (node.output_count() != 1 || (use.slot != 0 && !reads_all_as_data(node))) return false;
    if (const std::optional<Layer> layer = as_layer(graph_, node)) {
      group_.readers.emplace_back(*layer, index);
      return works_on(*layer, value, axis);
    }
    if (node.op().has(Trait::Reshapes)) {
      return member(node.output(), axis_after_reshape(value, axis, node.output())).has_value();
    }
    return commutes_with_scaling(node, axis) && member(node.output(), axis);
  }

  void number_factors() {
    std::map<std::size_t, std::size_t> numbers;
    for (Member& each : group_.members) {
      for (std::size_t& factor : each.factor_of) {
        factor = numbers.try_emplace(root(factor), numbers.size()).first->second;
      }
    }
    group_.factor_count = numbers.size();
  }

  Graph& graph_;
  ChannelGroup group_;
  std::map<const Value*, std::size_t> indices_;
  /// A forest over the channels of all members, in which each tree shares a factor.
  std::vector<std::size_t> parents_;
};

}  // namespace

void ChannelGroup::scale(Graph& graph, std::span<const double> factors) const {
  for (const auto& [layer, index] : readers) {
    layer.scale_inputs(reciprocals(factors_for(members[index], factors)));
  }
  for (const Member& member : members) {
    Node& producer = *member.value->producer();
    const std::vector<double> own = factors_for(member, factors);
    if (const std::optional<Layer> layer = as_layer(graph, producer)) {
      layer->scale_outputs(own);
    } else if (const std::optional<ConstantSlots> constants = constants_of(producer, member.axis)) {
      for (const std::size_t slot : constants->slots) {
        scale_constant(graph, producer, slot, member, own);
      }
    }
  }
}

ChannelGroup find_channel_group(const Layer& layer) {
  Value* data = layer.data();
  const std::int64_t axis = layer.channel_axis() == 1 || !data->type.shape ? 1 : rank(data) - 1;
  return GroupFinder(*layer.graph).find(data, axis);
}

std::vector<double> factors_for(const Member& member, std::span<const double> factors) {
  std::vector<double> own;
  for (const std::size_t index : member.factor_of) own.push_back(factors[index]);
  return own;
}

std::vector<double> reciprocals(std::vector<double> factors) {
  for (double& factor : factors) factor = 1 / factor;
  return factors;
}

}  // namespace ingot
