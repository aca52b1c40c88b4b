#include <onnx/defs/parser.h>

#include "base/files.h"
#include "importer/onnx/importer.h"
#include "ir/interpreter.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

/// From ONNX's text syntax, without the header.
onnx::ModelProto parse(const std::string& text) {
  const std::string whole = R"(<ir_version: 10, opset_import: ["" : 21, "local" : 1]>)" + text;
  onnx::ModelProto proto;
  const auto status = onnx::OnnxParser::Parse(proto, whole.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  return proto;
}

std::string local(const std::string& function, const std::string& overload = "") {
  return R"( <domain: "local", opset_import: ["" : 21, "local" : 1], overload: ")" + overload +
         "\"> " + function;
}

class OnnxImport : public testing::Test {
 protected:
  Model import_bytes(const std::string& bytes) {
    fs::create_directories(folder / "model");
    write_file(folder / "model/model.onnx", bytes);
    return import_onnx(folder / "model/model.onnx",
                       {.notes = [&](const std::string& note) { notes.push_back(note); }});
  }

  /// The first output.
  Tensor run(const onnx::ModelProto& proto, const std::vector<Datum>& inputs = {}) {
    return interpret(import_bytes(proto.SerializeAsString()).graph, inputs)[0].tensor();
  }

  testing::AssertionResult refuses(const onnx::ModelProto& proto, std::string_view message,
                                   ErrorKind kind = ErrorKind::Invalid) {
    return raises(kind, message, [&] { import_bytes(proto.SerializeAsString()); });
  }

  ScratchFolder folder;
  std::vector<std::string> notes;
};

const Tensor kX = floats({2}, {-10, 20});

TEST_F(OnnxImport, AFunctionsDefaultYieldsToItsCaller) {
  const std::string leak = local(
      "Leak<slope: float = 0.5>(a) => (b) {"
      "  b = LeakyRelu<alpha: float = @slope>(a) }");
  EXPECT_EQ(run(parse("g (float[2] x) => (y) { y = local.Leak(x) }" + leak), {kX}),
            floats({2}, {-5, 20}));
  EXPECT_EQ(run(parse("g (float[2] x) => (y) { y = local.Leak<slope = 2.0>(x) }" + leak), {kX}),
            floats({2}, {-20, 20}));
}

TEST_F(OnnxImport, AnUnsetAttributeFallsToTheInnerFunctionsDefault) {
  const onnx::ModelProto proto = parse(
      "g (float[2] x) => (y) { y = local.Outer(x) }" +
      local("Outer<k>(a) => (b) { b = local.Inner<slope: float = @k>(a) }") +
      local("Inner<slope: float = 0.5>(a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"));
  EXPECT_EQ(run(proto, {kX}), floats({2}, {-5, 20}));
}

TEST_F(OnnxImport, AttributesReachAFunctionsSubgraphs) {
  const onnx::ModelProto proto =
      parse("g (float[2] x, bool c) => (y) { y = local.Maybe<slope = 3.0>(x, c) }" + local(R"(
        Maybe<slope>(a, c) => (b) {
          b = If<then_branch = t () => (r) { r = LeakyRelu<alpha: float = @slope>(a) },
                 else_branch = e () => (r) { r = Identity(a) }>(c) })"));
  EXPECT_EQ(run(proto, {kX, Tensor::scalar(true)}), floats({2}, {-30, 20}));
}

TEST_F(OnnxImport, OverloadsAndRepeatedCallsStayApart) {
  const onnx::ModelProto proto =
      parse("g (float[2] x) => (y) { t = local.F:twice(x) u = local.F:twice(t) y = local.F(u) }" +
            local("F(x) => (y) { y = Neg(x) }") + local("F(x) => (y) { y = Add(x, x) }", "twice"));
  EXPECT_EQ(run(proto, {kX}), floats({2}, {40, -80}));
}

TEST_F(OnnxImport, AFunctionsInputsAndOutputsMayBeOmitted) {
  const onnx::ModelProto proto =
      parse(R"(g (float[2] x) => (y) <float top = {15}> { y = local.Limit(x, "", top) })" +
            local("Limit(a, low, high) => (b, unused) { b = Clip(a, low, high) unused = Neg(a) }"));
  EXPECT_EQ(run(proto, {kX}), floats({2}, {-10, 15}));
}

TEST_F(OnnxImport, RecursionIsRefusedInFewWords) {
  const onnx::ModelProto proto =
      parse("g (float[2] x) => (y) { y = local.A(x) }" + local("A(a) => (b) { b = local.B(a) }") +
            local("B(a) => (b) { b = local.A(a) }"));
  try {
    run(proto, {kX});
    FAIL();
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find("calls itself"), std::string::npos) << message;
    EXPECT_LT(message.size(), 300) << message;
  }
}

TEST_F(OnnxImport, TwoFunctionsOfOneNameAreRefusedIfTheyDiffer) {
  const std::string caller = "g (float[2] x) => (y) { y = local.F(x) }";
  const std::string negate = local("F(a) => (b) { b = Neg(a) }");
  EXPECT_TRUE(
      refuses(parse(caller + negate + local("F(a) => (b) { b = Abs(a) }")), "defined twice"));
  EXPECT_EQ(run(parse(caller + negate + negate), {kX}), floats({2}, {10, -20}));
}

TEST_F(OnnxImport, UnsortedNodesAreSortedByWhatTheirSubgraphsReadToo) {
  const onnx::ModelProto proto = parse(R"(g (float[2] x, bool c) => (y) {
      y = If<then_branch = t () => (r) { r = Add(b, b) }, else_branch = e () => (r) { r = Neg(x) }>(c)
      b = Neg(a)
      a = Relu(x) })");
  EXPECT_TRUE(is_close(run(proto, {kX, Tensor::scalar(true)}), floats({2}, {0, -40})));
  EXPECT_EQ(notes, std::vector<std::string>{"the nodes are out of order; they were sorted"});
}

TEST_F(OnnxImport, BrokenWiringIsRefused) {
  EXPECT_TRUE(refuses(parse("g (float[2] x) => (y) { a = Add(x, y) y = Neg(a) }"),
                      "cycle, on which node 'a' (Add) depends"));
  EXPECT_TRUE(refuses(parse("g (float[2] x) => (y) { y = Neg(y) }"), "cycle"));
  EXPECT_TRUE(refuses(parse("g (float[2] x) => (y) { y = Neg(z) }"), "'z' is neither"));
  EXPECT_TRUE(refuses(parse("g (float[2] x) => (y) { y = Neg(x) y = Abs(x) }"), "defined twice"));
}

/// y = w, which is f32[2, 3] with 5 and 7 at the indices.
onnx::ModelProto sparse_model(const Extents& index_shape, const Extents& indices) {
  onnx::ModelProto proto = parse("g () => (y) <float[2] w = {5, 7}> { y = Identity(w) }");
  onnx::SparseTensorProto& sparse = *proto.mutable_graph()->add_sparse_initializer();
  *sparse.mutable_values() = proto.graph().initializer(0);
  proto.mutable_graph()->clear_initializer();
  sparse.add_dims(2);
  sparse.add_dims(3);
  sparse.mutable_indices()->set_data_type(onnx::TensorProto::INT64);
  sparse.mutable_indices()->mutable_dims()->Assign(index_shape.begin(), index_shape.end());
  sparse.mutable_indices()->mutable_int64_data()->Assign(indices.begin(), indices.end());
  return proto;
}

TEST_F(OnnxImport, SparseInitializersTakeOffsetsOrCoordinates) {
  const Tensor dense = floats({2, 3}, {0, 5, 0, 0, 0, 7});
  EXPECT_EQ(run(sparse_model({2}, {1, 5})), dense);
  EXPECT_EQ(run(sparse_model({2, 2}, {0, 1, 1, 2})), dense);
  EXPECT_TRUE(refuses(sparse_model({2}, {1, 6}), "outside its shape"));
  EXPECT_TRUE(refuses(sparse_model({2, 2}, {0, 3, 1, 0}), "outside its shape"));
  EXPECT_TRUE(refuses(sparse_model({1}, {1}), "and the indices i64[1]"));
}

/// y = w, which is f32[2] and stored outside.
onnx::ModelProto external_model(const std::map<std::string, std::string>& entries) {
  onnx::ModelProto proto = parse("g () => (y) <float[2] w = {0, 0}> { y = Identity(w) }");
  onnx::TensorProto& tensor = *proto.mutable_graph()->mutable_initializer(0);
  tensor.clear_float_data();
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : entries) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return proto;
}

void write_weights(const fs::path& path, std::size_t offset = 0) {
  fs::create_directories(path.parent_path());
  write_file(path, std::string(offset, '?') +
                       std::string(reinterpret_cast<const char*>(kX.data()), kX.byte_size()));
}

TEST_F(OnnxImport, ExternalDataMayLieAtAnyOffset) {
  for (const std::size_t offset : {0, 3, 4096}) {
    write_weights(folder / "model/sub/w.bin", offset);
    EXPECT_EQ(run(external_model({{"location", "sub/w.bin"}, {"offset", std::to_string(offset)}})),
              kX);
  }
}

TEST_F(OnnxImport, ExternalDataIsFoundThroughTheLinksOfAModelCache) {
  write_weights(folder / "blobs/9f2c");
  write_file(folder / "blobs/51aa", external_model({{"location", "w.bin"}}).SerializeAsString());
  fs::create_directories(folder / "snapshots/main");
  fs::create_symlink("../../blobs/9f2c", folder / "snapshots/main/w.bin");
  fs::create_symlink("../../blobs/51aa", folder / "snapshots/main/model.onnx");
  const Model model = import_onnx(folder / "snapshots/main/model.onnx");
  EXPECT_EQ(interpret(model.graph, {})[0].tensor(), kX);
}

TEST_F(OnnxImport, ExternalDataStaysInTheModelsFolder) {
  write_weights(folder / "w.bin");
  for (const fs::path& location :
       {fs::path("../w.bin"), fs::path("a/../../w.bin"), folder / "w.bin"}) {
    EXPECT_TRUE(refuses(external_model({{"location", location}}), "outside the model's folder"));
  }
}

TEST_F(OnnxImport, ExternalDataThatIsMissingOrShortIsRefused) {
  write_weights(folder / "model/w.bin");
  const auto with = [](const std::string& key, const std::string& value) {
    return external_model({{"location", "w.bin"}, {key, value}});
  };
  EXPECT_TRUE(refuses(with("offset", "4"), "beyond the end"));
  EXPECT_TRUE(refuses(with("offset", "18446744073709551615"), "beyond the end"));
  EXPECT_TRUE(refuses(with("offset", "-1"), "offset or length '-1'"));
  EXPECT_TRUE(refuses(with("length", "4"), "needs 8 bytes, but has 4"));
  EXPECT_TRUE(refuses(external_model({}), "no valid location"));
  EXPECT_TRUE(refuses(external_model({{"location", "gone.bin"}}), "gone.bin", ErrorKind::File));
}

TEST_F(OnnxImport, ExternalDataThatIsAGitLfsPointerIsNotTakenForWeights) {
  fs::create_directories(folder / "model");
  write_file(folder / "model/w.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n");
  EXPECT_TRUE(refuses(external_model({{"location", "w.bin"}}), "Git LFS pointer"));
}

TEST_F(OnnxImport, EveryTruncationIsRefused) {
  onnx::ModelProto proto = parse("g (float[2] x) => (y) <float[2] w = {1, 2}> { y = Add(x, w) }");
  proto.mutable_opset_import()->RemoveLast();
  const std::string bytes = proto.SerializeAsString();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, size == 0 ? "empty" : "truncated", [&] {
      import_bytes(bytes.substr(0, size));
    })) << size;
  }
}

TEST_F(OnnxImport, OtherFilesAreNamedAsWhatTheyAre) {
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "a Git LFS pointer"},
      {"PK\x03\x04..........................archive/data.pkl", "a PyTorch checkpoint"},
      {"\x80\x02\x8a\x0al\xfc\x9c", "a PyTorch checkpoint"},
      {"\x89INGOT\r\n\x01", "an .ingot file"},
      {"<!DOCTYPE html>", "a web page"},
      {"plain words", "model.onnx: it is not an ONNX model"}};
  for (const auto& [bytes, message] : cases) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, message, [&] { import_bytes(bytes); }));
  }
}

}  // namespace
}  // namespace ingot::test
