// Two linear layers in a row are one, whose weights are the product of theirs.
#include "passes/simplify/linear_layers.h"

#include <Eigen/Core>
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/convolution/conv.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/transpose_regions.h"

namespace ingot {
namespace {

bool is_own_weights(const Value* value) {
  const Tensor* tensor = value->constant();
  return tensor != nullptr && tensor->type() == ElementType::F32 && tensor->size() > 0 &&
         value->sole_reader() != nullptr &&
         std::ranges::all_of(tensor->values<float>(), [](float x) { return std::isfinite(x); });
}

/// y = weights x + bias, with the weights as [outputs, inputs].
struct LinearMap {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// `stored` lists the outputs along axis 0. Without `shifts` the bias is zero.
  static LinearMap of(const Tensor& stored, const std::optional<std::vector<double>>& shifts) {
    const std::int64_t outputs = stored.shape()[0];
    LinearMap map{Matrix::Map(to_vector<double>(stored).data(), outputs, stored.size() / outputs),
                  Eigen::VectorXd::Zero(outputs)};
    if (shifts) map.bias = Eigen::VectorXd::Map(shifts->data(), outputs);
    return map;
  }

  LinearMap after(const LinearMap& first) const {
    return {weights * first.weights, (weights * first.bias) + bias};
  }

  Tensor weight_tensor() const {
    return to_f32_vector({weights.data(), weights.data() + weights.size()})
        .reshaped({weights.rows(), weights.cols()});
  }
  Tensor bias_tensor() const { return to_f32_vector({bias.begin(), bias.end()}); }

  Matrix weights;
  Eigen::VectorXd bias;
};

/// A narrow middle, as in a low-rank adapter, is the cheaper way. Small layers gain nothing.
bool merging_pays(std::int64_t inputs, std::int64_t middle, std::int64_t outputs) {
  constexpr std::int64_t kLeastSaving = 8192;
  return (middle * (inputs + outputs)) - (inputs * outputs) > kLeastSaving;
}

LinearMap map_of_convolution(const Node& node) {
  const Value* bias = node.input(2);
  return LinearMap::of(
      *node.input(1)->constant(),
      bias != nullptr ? std::optional(to_vector<double>(*bias->constant())) : std::nullopt);
}

/// A MatMul or Gemm of rows by a constant matrix, and any Add of a bias after it.
struct RowProduct {
  static std::optional<RowProduct> ending_in(Node& last) {
    const bool adds = last.op().is<Add>();
    const std::size_t slot = adds && last.input(0)->constant() != nullptr ? 1 : 0;
    Node* product = adds ? last.input(slot)->producer() : &last;
    if (product == nullptr || !is_any_of<MatMul, Gemm>(*product) ||
        known_rank(product->input(1)) != 2 || known_rank(product->input(0)).value_or(0) < 2) {
      return std::nullopt;
    }
    const Gemm gemm = product->op().is<Gemm>() ? *product->op().as<Gemm>() : Gemm{};
    const Value* bias = adds ? last.input(1 - slot) : product->input(2);
    if (gemm.alpha != 1 || gemm.beta != 1 || gemm.trans_a || !product->output()->type.shape ||
        (adds && (product->input(2) != nullptr || product->output()->sole_reader() == nullptr))) {
      return std::nullopt;
    }
    RowProduct found{product, gemm.trans_b};
    const Dims& shape = *product->output()->type.shape;
    if (bias != nullptr) found.bias = per_channel_values(bias, shape, std::ssize(shape) - 1);
    if ((bias != nullptr && !found.bias) || product->input(1)->constant() == nullptr)
      return std::nullopt;
    return found;
  }

  std::int64_t inputs() const { return weights().shape()[lists_outputs ? 1 : 0]; }
  std::int64_t outputs() const { return weights().shape()[lists_outputs ? 0 : 1]; }
  const Tensor& weights() const { return *node->input(1)->constant(); }
  LinearMap map() const {
    return LinearMap::of(lists_outputs ? weights() : transposed(weights(), {1, 0}), bias);
  }

  /// Whether it pays to merge it with a layer that follows it and has so many outputs.
  bool merges_into(std::int64_t later_outputs) const {
    return merging_pays(inputs(), outputs(), later_outputs) && is_own_weights(node->input(1));
  }

  Value* add_followed_by(const LinearMap& later, Patch& patch) const {
    const LinearMap both = later.after(map());
    Value* matrix = patch.constant(transposed(both.weight_tensor(), {1, 0}));
    return patch.add(
        Add{}, {patch.add(MatMul{}, {node->input(0), matrix}), patch.constant(both.bias_tensor())});
  }

  Node* node;
  bool lists_outputs;
  std::optional<std::vector<double>> bias;
};

/// The product whose result only one node reads. The patch then covers it too.
std::optional<RowProduct> product_behind(const Value* value, const Match& match, Patch& patch) {
  Node* last = value->producer();
  std::optional<RowProduct> product = last != nullptr && value->sole_reader() != nullptr
                                          ? RowProduct::ending_in(*last)
                                          : std::nullopt;
  if (!product) return std::nullopt;
  std::vector<Node*> nodes = match.nodes();
  nodes.push_back(last);
  if (product->node != last) nodes.push_back(product->node);
  patch.cover(nodes);
  return product;
}

struct MergeConvolutions {
  Capture middle;
  Pattern pattern() const {
    return node_where(is_pointwise_convolution, node_where(is_plain_convolution).as(middle));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& first = match.node(middle);
    Extents shape = first.input(1)->constant()->shape();
    const std::int64_t outputs = match.root().input(1)->constant()->shape()[0];
    if (match[middle]->sole_reader() == nullptr ||
        !merging_pays(element_count(shape) / shape[0], shape[0], outputs)) {
      return decline();
    }
    const LinearMap both = map_of_convolution(match.root()).after(map_of_convolution(first));
    shape[0] = outputs;
    return patch.add(first.op(),
                     {first.input(0), patch.constant(both.weight_tensor().reshaped(shape)),
                      patch.constant(both.bias_tensor())});
  }
};

struct MergeProducts {
  Capture middle;
  Pattern pattern() const { return op_starting<MatMul, Gemm>(middle); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<RowProduct> second = RowProduct::ending_in(match.root());
    const auto first = second ? product_behind(match[middle], match, patch) : std::nullopt;
    if (!first || !first->merges_into(second->outputs()) || !is_own_weights(match.root().input(1)))
      return decline();
    return first->add_followed_by(second->map(), patch);
  }
};

/// The product works on tokens, which are then laid out as a picture.
struct MergeProductAndConvolution {
  Capture tokens, columns, picture, shape;
  Pattern pattern() const {
    return node_where(is_pointwise_convolution,
                      op<Reshape>(op<Transpose>(tokens).as(columns), shape).as(picture));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Dims>& wanted = match[picture]->type.shape;
    if (transposition_of(&match.node(columns)) != Permutation{0, 2, 1} || !wanted ||
        (*wanted)[0] != (*match[tokens]->type.shape)[0] ||
        (*wanted)[1] != (*match[tokens]->type.shape)[2]) {
      return decline();
    }
    const std::int64_t outputs = match.root().input(1)->constant()->shape()[0];
    const std::optional<RowProduct> first = product_behind(match[tokens], match, patch);
    if (!first || !first->merges_into(outputs)) return decline();
    Value* merged = first->add_followed_by(map_of_convolution(match.root()), patch);
    return patch.add_helper(
        match.node(picture).op(),
        {patch.add_helper(match.node(columns).op(), {merged}, &match.node(columns)),
         list_with(patch, match[shape], std::ssize(*wanted), 1, outputs)},
        &match.node(picture));
  }
};

}  // namespace

bool is_plain_convolution(const Node& node) {
  const auto* conv = node.op().as<Conv>();
  return conv != nullptr && conv->group == 1 && known_rank(node.output()) &&
         (node.input(2) == nullptr || node.input(2)->constant() != nullptr) &&
         is_own_weights(node.input(1));
}

bool is_pointwise_convolution(const Node& node) {
  const auto* conv = node.op().as<Conv>();
  const Tensor* weights = conv != nullptr ? node.input(1)->constant() : nullptr;
  const auto are_ones = [](const Extents& sizes) { return element_count(sizes) == 1; };
  return weights != nullptr && weights->rank() > 2 && are_ones(spatial(weights->shape())) &&
         are_ones(conv->window.strides) && !may_pad(conv->window) && is_plain_convolution(node);
}

Value* rearranged_list(Patch& patch, Value* list, const Extents& positions, std::int64_t number) {
  Value* longer =
      patch.add_helper(Concat{}, {list, patch.constant(Tensor::vector(Extents{number}))});
  return patch.add_helper(Gather{}, {longer, patch.constant(Tensor::vector(positions))});
}

Value* list_with(Patch& patch, Value* list, std::int64_t length, std::int64_t position,
                 std::int64_t number) {
  Extents positions = identity_permutation(length);
  positions.at(position) = length;
  return rearranged_list(patch, list, positions, number);
}

Pass merge_linear_layers() {
  return rewrite_pass<MergeConvolutions, MergeProducts, MergeProductAndConvolution>(
      "merge-linear-layers",
      "Makes one layer of two with nothing between them, if that is cheaper.");
}

}  // namespace ingot
