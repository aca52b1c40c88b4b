#include "passes/quantize/equalize/channel_group.h"

#include <cmath>

#include "ir/interpreter.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "passes/quantize/prepare.h"
#include "tests/passes/rewrite_test.h"

namespace ingot::test {
namespace {

class ChannelGroups : public RewriteTest {
 protected:
  /// Scales the group that the last layer reads, if it is closed, and expects the same outputs.
  /// Gives the number of factors, or 0.
  std::size_t scale_last_group() {
    prepare_layers(graph);
    const std::vector<Datum> expected = interpret(graph, feed);
    const ChannelGroup group = find_channel_group(find_layers(graph).back());
    if (!group.is_closed) return 0;
    std::vector<double> factors;
    for (std::size_t i = 0; i < group.factor_count; ++i)
      factors.push_back(std::pow(1.7, int(i % 7) - 3));
    group.scale(graph, factors);
    const std::vector<Datum> actual = interpret(graph, feed);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(is_close(actual[i], expected[i], {1e-4, 1e-4}));
    }
    return group.factor_count;
  }

  Value* image() { return input("x", {2, 4, 5, 5}); }
  Value* relu(Value* x) { return add(Relu{}, {x}); }
};

TEST_F(ChannelGroups, AResidualStreamSharesItsFactors) {
  Value* stream = relu(conv(image(), 6));
  stream = relu(add(Add{}, {conv(relu(conv(stream, 3)), 6), stream}));
  Value* pooled = add(Flatten{}, {add(GlobalAveragePool{}, {stream})});
  output(add(Gemm{.alpha = 2, .trans_b = true}, {pooled, weights({3, 6})}));
  EXPECT_EQ(scale_last_group(), 6);
}

TEST_F(ChannelGroups, ConcatKeepsItsPartsApart) {
  Value* x = image();
  Value* spread = add(ConvTranspose{.group = 2}, {x, weights({4, 2, 1, 1}), weights({4})});
  Value* joined = add(Concat{1}, {relu(batch_norm(x)), spread});
  output(add(Conv{.group = 4}, {joined, weights({8, 2, 1, 1})}));
  EXPECT_EQ(scale_last_group(), 8);
}

TEST_F(ChannelGroups, ANormalizationAndABiasTakeFactors) {
  Value* normalized =
      add(LayerNormalization{}, {input("x", {2, 3, 4}), weights({4}), weights({4})});
  Value* shifted = add(Sub{}, {number(0.5F), add(Add{}, {normalized, weights({4})})});
  output(add(MatMul{}, {relu(shifted), weights({4, 4})}));
  EXPECT_EQ(scale_last_group(), 4);
}

TEST_F(ChannelGroups, AClipPassesNoFactorsOn) {
  output(conv(add(Clip{}, {conv(image(), 4), number(0), number(6)}), 4));
  EXPECT_EQ(scale_last_group(), 0);
}

TEST_F(ChannelGroups, AnOutputCannotBeScaled) {
  Value* inner = conv(image(), 4);
  output(inner);
  output(conv(relu(inner), 4));
  EXPECT_EQ(scale_last_group(), 0);
}

TEST_F(ChannelGroups, AnOperandThatBroadcastsOverChannelsCannotBeScaled) {
  Value* x = image();
  output(conv(add(Add{}, {conv(x, 4), conv(x, 1)}), 4));
  EXPECT_EQ(scale_last_group(), 0);
}

TEST_F(ChannelGroups, AReshapeThatMixesChannelsCannotBeScaled) {
  Value* mixed = add(Reshape{}, {conv(input("x", {1, 4, 4, 2}), 4), list({1, 2, 4, 4})});
  output(add(MatMul{}, {mixed, weights({4, 4})}));
  EXPECT_EQ(scale_last_group(), 0);
}

TEST_F(ChannelGroups, LargeSharedWeightsAreNotCopied) {
  Value* shared = weights({160, 160});
  output(add(MatMul{}, {relu(add(MatMul{}, {input("x", {2, 160}), shared})), shared}));
  EXPECT_EQ(scale_last_group(), 0);
}

}  // namespace
}  // namespace ingot::test
