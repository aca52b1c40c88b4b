#include <random>

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/scatter.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/depth_to_space.h"
#include "ir/ops/shape/expand.h"
#include "ir/ops/shape/pad.h"
#include "ir/ops/shape/transpose.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

constexpr int kRounds = 40;

class MovementKernels : public testing::TestWithParam<ElementType> {
 protected:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
  }

  /// Up to four short axes, of which one is longer than a vector.
  Extents any_shape() {
    Extents shape(between(1, 4));
    for (std::int64_t& size : shape) size = between(1, 5);
    shape[any_axis(shape)] = between(1, 70);
    return shape;
  }
  std::int64_t any_axis(const Extents& shape) { return between(0, std::ssize(shape) - 1); }

  /// Random in every byte.
  Tensor data(const Extents& shape) {
    Tensor tensor = Tensor::uninitialized(GetParam(), shape);
    std::generate_n(tensor.mutable_data(), tensor.byte_size(),
                    [&] { return static_cast<std::byte>(random() >> 8U); });
    return tensor;
  }
  Tensor indices(const Extents& shape, std::int64_t size, ElementType type = ElementType::I64) {
    return random_tensor(shape, random(), -size, size - 1, type);
  }

  static void check(const KernelCase& test, std::string_view kernel = "vector") {
    EXPECT_TRUE(kernel_matches_reference(test, kernel));
  }

  std::minstd_rand random{1};
};

TEST_P(MovementKernels, TransposeMatricesOfEveryWidth) {
  const Extents sides{2, 3, 4, 5, 8, 16, 19, 32, 45};
  for (const std::int64_t rows : sides) {
    for (const std::int64_t columns : sides)
      check({Transpose{{0, 2, 1}}, {data({2, rows, columns})}});
  }
}

TEST_P(MovementKernels, TransposeAcrossBlocksAndThreads) {
  check({Transpose{{0, 2, 3, 1}}, {data({1, 3, 131, 129})}});
  check({Transpose{{0, 3, 1, 2}}, {data({1, 131, 129, 3})}});
  check({Transpose{{0, 2, 3, 1}}, {data({1, 67, 23, 25})}});
  check({Transpose{{0, 2, 1, 3}}, {data({2, 33, 12, 64})}});
}

TEST_P(MovementKernels, TransposeAnyAxes) {
  for (int round = 0; round < kRounds; ++round) {
    const Extents shape = any_shape();
    Permutation permutation = identity_permutation(std::ssize(shape));
    std::ranges::shuffle(permutation, random);
    check({Transpose{permutation}, {data(shape)}});
  }
}

TEST_P(MovementKernels, ConcatAndSplit) {
  for (int round = 0; round < kRounds; ++round) {
    Extents shape = any_shape();
    const std::int64_t axis = any_axis(shape);
    const Extents sizes{shape[axis], between(1, 3), between(1, 40)};
    std::vector<Tensor> parts;
    for (const std::int64_t size : {sizes[0], std::int64_t{0}, sizes[1], sizes[2]}) {
      shape[axis] = size;
      parts.push_back(data(shape));
    }
    check({Concat{axis}, parts, 3});
    shape[axis] = sizes[0] + sizes[1] + sizes[2];
    check({Split{axis}, {data(shape), integers(sizes)}, 1, 3});
  }
  check({Concat{0}, {data({140'001}), data({3})}, 2});
}

TEST_P(MovementKernels, Slice) {
  for (int round = 0; round < kRounds; ++round) {
    const Extents shape = any_shape();
    Extents starts;
    Extents ends;
    Extents steps;
    for (const std::int64_t size : shape) {
      steps.push_back(Extents{-2, -1, 1, 1, 2, 3}[between(0, 5)]);
      starts.push_back(between(0, size - 1));
      ends.push_back(steps.back() > 0 ? between(starts.back() + 1, size) : INT64_MIN);
    }
    check({Slice{}, {data(shape), integers(starts), integers(ends), Tensor(), integers(steps)}});
  }
}

TEST_P(MovementKernels, ExpandAndTile) {
  for (int round = 0; round < kRounds; ++round) {
    const Extents target = any_shape();
    Extents source = target;
    for (std::int64_t& size : source) size = between(0, 1) == 0 ? 1 : size;
    check({Expand{}, {data(source), integers(target)}});
    Extents repeats(source.size());
    for (std::int64_t& count : repeats) count = between(1, 3);
    check({Tile{}, {data(source), integers(repeats)}});
  }
}

TEST_P(MovementKernels, Pad) {
  for (int round = 0; round < 2 * kRounds; ++round) {
    const Extents shape = any_shape();
    Extents pads(2 * shape.size());
    for (std::size_t i = 0; i < pads.size(); ++i) {
      const std::int64_t third = shape[i % shape.size()] / 3;
      pads[i] = between(-std::min<std::int64_t>(third, 1), third);
    }
    const Tensor value = round % 8 == 0 ? data({}) : Tensor();
    check({Pad{static_cast<PadMode>(round % 4)}, {data(shape), integers(pads), value}});
  }
  check({Pad{PadMode::Reflect}, {data({3}), integers({3, 0})}}, "reference");
  check({Pad{PadMode::Wrap}, {data({3}), integers({0, 4})}}, "reference");
}

TEST_P(MovementKernels, DepthToSpaceAndBack) {
  for (const std::int64_t block : {1, 2, 3, 5}) {
    const Tensor deep = data({2, 2 * block * block, 3, 37});
    check({DepthToSpace{block}, {deep}});
    check({DepthToSpace{block, BlockOrder::ColumnRowDepth}, {deep}});
    check({SpaceToDepth{block}, {data({2, 2, 3 * block, 37 * block})}});
  }
}

TEST_P(MovementKernels, Gather) {
  for (int round = 0; round < kRounds; ++round) {
    const Extents shape = any_shape();
    const std::int64_t axis = any_axis(shape);
    const ElementType type = round % 2 == 0 ? ElementType::I32 : ElementType::I64;
    check({Gather{axis}, {data(shape), indices({2, between(1, 4)}, shape[axis], type)}, 2});
    check({Gather{axis}, {data(shape), indices({}, shape[axis], type)}});
  }
  check({Gather{1}, {data({3, 9, 200}), indices({71}, 9)}, 2});
}

TEST_P(MovementKernels, ConstantIndices) {
  const Tensor source = data({3, 3, 4});
  for (const std::int64_t axis : {0, 2}) {
    check({GatherElements{axis}, {source, indices({3, 2, 4}, 3)}});
    check({ScatterElements{axis}, {source, indices({3, 2, 4}, 3), data({3, 2, 4})}});
  }
  check({GatherND{1}, {source, indices({3, 5, 1}, 3)}});
  check({ScatterND{}, {source, indices({20, 2}, 3), data({20, 4})}});
  check({ScatterND{ScatterReduction::Max}, {source, indices({1, 2}, 3), data({1, 4})}},
        "reference");
}

INSTANTIATE_TEST_SUITE_P(EveryWidth, MovementKernels,
                         testing::Values(ElementType::U8, ElementType::I16, ElementType::I32,
                                         ElementType::I64));

TEST(GatherKernel, ChecksTheIndicesOfEveryRun) {
  Graph graph;
  Value* table = graph.add_constant(floats({2}, {5, 7}));
  Value* indices = graph.add_input("indices", {ElementType::I64, Dims{2}});
  const Node& node = graph.add_node({Gather{}, {table, indices}, 1});
  graph.add_output("rows", node.output(0));
  Session session(std::make_shared<const Program>(Model{std::move(graph)}), {});
  EXPECT_EQ(session.run({{"indices", integers({-1, 0})}})[0].tensor(), floats({2}, {7, 5}));
  EXPECT_EQ(session.kernels().at(&node), "vector:gather");
  EXPECT_TRUE(raises(ErrorKind::Invalid, "the index 2 is out of range",
                     [&] { session.run({{"indices", integers({0, 2})}}); }));
}

}  // namespace
}  // namespace ingot::test
