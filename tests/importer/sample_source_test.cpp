// How data is cut into samples. tests/cli checks the file forms against NumPy and Pillow.
#include "importer/samples/sample_source.h"

#include <numeric>

#include "exporter/data_writer.h"
#include "ir/npy.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/normalization/softmax.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;
using enum ElementType;
using Strings = std::vector<std::string>;

const Dim kFree;

/// 0, 1, 2 and so on.
Tensor counting(const Extents& shape) {
  std::vector<float> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0.0F);
  return floats(shape, values);
}

/// Each input is also an output.
Graph graph_of(const std::map<std::string, Type>& inputs) {
  Graph graph;
  for (const auto& [name, type] : inputs) graph.add_output(name, graph.add_input(name, type));
  return graph;
}

/// As in "x.npy[0:2], 2 rows: f32[2, 3]", for each sample.
Strings describe(const SampleSource& source) {
  Strings lines;
  for (std::size_t i = 0; i < source.size(); ++i) {
    const Sample sample = source.read(i);
    lines.push_back(formatted("{}, {}:", sample.name, counted(sample.rows, "row")));
    for (const auto& [name, datum] : sample.feed) lines.back() += " " + to_string(datum);
  }
  return lines;
}

class Samples : public testing::Test {
 protected:
  SampleSource open(const Tensor& array, const Type& type, std::int64_t max_rows = 0) {
    write_npy(folder / "x.npy", array);
    return {folder / "x.npy", graph_of({{"x", type}}), {.max_rows = max_rows}};
  }

  SampleSource open(const Feed& arrays, const Graph& graph, SampleOptions options = {}) {
    write_npz(folder / "x.npz", arrays);
    return {folder / "x.npz", graph, std::move(options)};
  }

  ScratchFolder folder;
};

TEST_F(Samples, StacksAndLongArraysAreCut) {
  EXPECT_EQ(describe(open(counting({2, 4, 3}), {F32, Dims{kFree, 3}})),
            (Strings{"x.npy[0], 4 rows: f32[4, 3]", "x.npy[1], 4 rows: f32[4, 3]"}));
  EXPECT_EQ(describe(open(counting({4, 3}), {F32, Dims{2, 3}})),
            (Strings{"x.npy[0:2], 2 rows: f32[2, 3]", "x.npy[2:4], 2 rows: f32[2, 3]"}));
  EXPECT_EQ(describe(open(counting({3}), {F32, Dims{1, 3}})), Strings{"x.npy, 1 row: f32[1, 3]"});
  EXPECT_EQ(describe(open(counting({5, 3}), {F32, Dims{kFree, 3}})),
            Strings{"x.npy, 5 rows: f32[5, 3]"});

  const SampleSource source = open(counting({5, 1}), {F32, Dims{kFree, 1}}, 3);
  EXPECT_EQ(describe(source),
            (Strings{"x.npy[0:3], 3 rows: f32[3, 1]", "x.npy[3:5], 2 rows: f32[2, 1]"}));
  EXPECT_EQ(source.read(1).feed.at("x").tensor(), floats({2, 1}, {3, 4}));
  EXPECT_EQ(source.row_files(), Strings(5, "x.npy"));
}

TEST_F(Samples, AWrongShapeIsRefusedWithBothShapes) {
  const auto refuses = [&](const Extents& shape, const Dims& dims, std::string_view message) {
    return raises(ErrorKind::Invalid, message, [&] { open(counting(shape), {F32, dims}); });
  };
  EXPECT_TRUE(
      refuses({1, 4}, {1, 3}, "x.npy: the input 'x' is f32[1, 3], but the data is f32[1, 4]"));
  EXPECT_TRUE(refuses({3, 3}, {2, 3}, "do not fill batches of 2"));
  EXPECT_TRUE(refuses({0, 3}, {1, 3}, "f32[0, 3]"));
  EXPECT_TRUE(refuses({1LL << 30, 0}, {1, kFree}, "all of them empty"));
  EXPECT_TRUE(refuses({5}, {kFree, kFree}, "f32[5]"));
  EXPECT_TRUE(refuses({2, 8, 8, 3}, {1, 3, 8, 8}, "channels are at the other end"));
}

TEST_F(Samples, TypesConvertUnlessAValueWouldChange) {
  const auto as = [&](const Tensor& array, ElementType type) {
    return open(array, {type}).read(0).feed.at("x").tensor();
  };
  EXPECT_EQ(as(Tensor::scalar<std::uint8_t>(200), F32), Tensor::scalar(200.0F));
  EXPECT_EQ(as(Tensor::scalar(0.1), F32), Tensor::scalar(0.1F));
  EXPECT_EQ(as(Tensor::scalar(-3), I64), Tensor::scalar<std::int64_t>(-3));
  EXPECT_EQ(as(Tensor::scalar(1.0F), F16).bits<std::uint16_t>()[0], 0x3c00);
  for (const auto& [array, type] :
       std::vector<std::pair<Tensor, ElementType>>{{Tensor::scalar(1e39), F32},
                                                   {Tensor::scalar(7e4F), F16},
                                                   {Tensor::scalar(1.5F), I64},
                                                   {Tensor::scalar(2), Bool},
                                                   {integers({-1}), U64},
                                                   {integers({1LL << 31}), I32},
                                                   {integers({(1LL << 53) + 1}), F64}}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, "cannot hold", [&] { as(array, type); }));
  }
}

TEST_F(Samples, SeveralInputsKeepStep) {
  const Graph graph = graph_of({{"a", {F32, Dims{kFree, 2}}}, {"b", {F32, Dims{1}}}});
  const Feed arrays{{"a", counting({4, 2})}, {"b", counting({1})}};
  EXPECT_EQ(describe(open(arrays, graph, {.max_rows = 2})).back(),
            "x.npz[2:4], 2 rows: f32[2, 2] f32[1]");
  EXPECT_EQ(describe(open({{"a", counting({4, 2})}, {"b", counting({4})}}, graph)).back(),
            "x.npz[3], 1 row: f32[1, 2] f32[1]");
  EXPECT_TRUE(raises(ErrorKind::Invalid, "3 samples for the input 'a', but 2 for 'b'",
                     [&] { open({{"a", counting({3, 1, 2})}, {"b", counting({2, 1})}}, graph); }));
}

TEST_F(Samples, ABatchThatAnotherInputHasElsewhereStaysWhole) {
  Graph graph;
  Value* rows = graph.add_input("a", {F32, Dims{kFree, 2}});
  graph.add_output("y",
                   graph.add(Add{}, {rows, graph.add_input("state", {F32, Dims{1, kFree, 2}})}));
  const auto samples = [&](std::int64_t states) {
    const Feed arrays{{"a", counting({4, 2})}, {"state", counting({1, states, 2})}};
    return open(arrays, graph, {.max_rows = 2}).size();
  };
  EXPECT_EQ(samples(4), 1);
  EXPECT_EQ(samples(1), 2);
}

TEST_F(Samples, RowsThatEitherGraphJoinsStayWhole) {
  const Type type{F32, Dims{kFree, 2}};
  Graph joining;
  joining.add_output("x", joining.add(Softmax{0}, {joining.add_input("x", type)}));
  const Graph plain = graph_of({{"x", type}});
  const Feed arrays{{"x", counting({4, 2})}};
  EXPECT_EQ(open(arrays, plain, {.max_rows = 1, .other_graph = &plain}).size(), 4);
  EXPECT_EQ(open(arrays, plain, {.max_rows = 1, .other_graph = &joining}).size(), 1);
  EXPECT_EQ(open(arrays, joining, {.max_rows = 1, .other_graph = &plain}).size(), 1);
}

TEST_F(Samples, PiecesToBeJoinedAreAsLongAsTheirBytesAllow) {
  const SampleSource source =
      open({{"x", counting({5, 2})}}, graph_of({{"x", {F32, Dims{kFree, 2}}}}),
           {.max_rows = 1, .piece_bytes = 3 * 2 * sizeof(float)});
  EXPECT_EQ(describe(source),
            (Strings{"x.npz[0:3], 3 rows: f32[3, 2]", "x.npz[3:5], 2 rows: f32[2, 2]"}));
  EXPECT_EQ(source.whole_count(), 1);
}

TEST_F(Samples, KeysAreMatchedToInputs) {
  Graph graph = graph_of({{"x", {F32}}, {"state", {F32}}});
  graph.add_input("gain", {F32}, Tensor::scalar(1.0F));
  Strings notes;
  const SampleOptions options{.optional_inputs = {"state"},
                              .frozen_inputs = {"weight"},
                              .notes = [&](const std::string& note) { notes.push_back(note); }};
  const Tensor one = counting({1});
  EXPECT_TRUE(open({{"arr_0", one}}, graph, options).read(0).feed.contains("x"));
  EXPECT_EQ(open({{"x", one}, {"gain", one}, {"y", one}}, graph, options).read(0).feed.size(), 2);
  EXPECT_EQ(notes, Strings{"ignoring arrays that match no input: 'y'"});
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no data for the input 'state'",
                     [&] { open({{"x", one}}, graph); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "'weight', which is frozen",
                     [&] { open({{"x", one}, {"weight", one}}, graph, options); }));
}

TEST_F(Samples, AFolderIsReadInNaturalOrderWithoutStrayFiles) {
  fs::create_directories(folder / "more");
  fs::create_directory_symlink("..", folder / "more/loop");
  for (const char* name : {"10.npy", "2.NPY", "more/1.npy"})
    write_npy(folder / name, counting({1}));
  for (const char* name : {".DS_Store", "._2.npy", "notes.txt"}) write_file(folder / name, "stray");
  EXPECT_EQ(SampleSource(folder.path(), graph_of({{"x", {F32}}})).row_files(),
            (Strings{"2.NPY", "10.npy", "more/1.npy"}));
}

TEST_F(Samples, NothingToReadIsRefused) {
  const Graph graph = graph_of({{"x", {F32}}});
  EXPECT_TRUE(raises(ErrorKind::Invalid, "holds no", [&] { SampleSource(folder.path(), graph); }));
  EXPECT_TRUE(raises(ErrorKind::File, "gone", [&] { SampleSource(folder / "gone", graph); }));
}

TEST_F(Samples, TestDataIsMatchedByNameAndHoldsContainers) {
  const Graph graph = graph_of({{"a", {I4, Dims{kFree}}},
                                {"b", {I4, Dims{kFree}}},
                                {"list", {.element = F32, .is_sequence = true}},
                                {"none", {.element = F32, .is_optional = true}}});
  const std::vector<Datum> data{random_tensor({5}, 1, -8, 7, I4), random_tensor({3}, 2, -8, 7, I4),
                                Sequence{F32, {counting({2}), counting({1, 3})}}, Datum()};
  const fs::path set = folder / "test_data_set_0";
  write_onnx_outputs(set, graph, data);
  for (const auto& [output, input] : {std::pair(0, 1), {1, 0}, {2, 2}, {3, 3}}) {
    fs::copy(set / formatted("output_{}.pb", output), set / formatted("input_{}.pb", input));
  }
  for (const fs::path& path : {folder.path(), set}) {
    const SampleSource source(path, graph, {.max_rows = 1});
    ASSERT_EQ(source.size(), 1);
    for (std::size_t i = 0; i < data.size(); ++i) {
      EXPECT_TRUE(is_close(source.read(0).feed.at(graph.inputs()[i].name), data[i]));
      EXPECT_TRUE(is_close(source.expected_outputs(0)[i].value(), data[i]));
    }
  }
}

TEST(ImageRecipe, SurvivesItsTextForm) {
  ImageRecipe recipe;
  EXPECT_EQ(ImageRecipe::parse(to_string(recipe)), recipe);
  recipe = ImageOptions{.preset = OptionType<ImagePreset>::read({std::string("imagenet")}),
                        .multiple_of = 32,
                        .bgr = true}
               .applied_to({});
  EXPECT_EQ(to_string(recipe),
            "resize=256x256 fit=short crop=224x224 multiple-of=32 bgr=true pixel-scale=255 "
            "mean=0.485,0.456,0.406 std=0.229,0.224,0.225");
  EXPECT_EQ(ImageRecipe::parse(to_string(recipe)), recipe);
}

TEST(ImageRecipe, AStoredOneNamesNoFile) {
  EXPECT_TRUE(
      raises(ErrorKind::Invalid, "malformed", [] { ImageRecipe::parse("preprocess=a.json"); }));
}

TEST(ImageRecipe, RefusesBadValuesByTheirFlag) {
  for (const auto& [flag, value] : std::map<std::string, std::string>{{"resize", "0"},
                                                                      {"crop", "1x2x3"},
                                                                      {"fit", "tight"},
                                                                      {"mean", "1,2"},
                                                                      {"std", "1,0,1"},
                                                                      {"pixel-scale", "nan"},
                                                                      {"pad-colour", "256"}}) {
    EXPECT_TRUE(
        raises(ErrorKind::Invalid, "--" + flag, [&] { ImageRecipe::parse(flag + "=" + value); }));
  }
}

}  // namespace
}  // namespace ingot::test
