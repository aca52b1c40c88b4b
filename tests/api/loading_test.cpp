// Making a model through libingot_runtime.so, and asking about it.
#include <array>
#include <fstream>
#include <thread>

#include "tests/api/support.h"
#include "tests/support/paths.h"

namespace ingot::test {
namespace {

const Floats kOnesProduct{4, 6};

Floats product_of_ones(const rt::Model& model) {
  return rt::Session(model, 1).run({{"x", {{1, 2}, Floats{1, 1}}}})[0].to_vector<float>();
}

Floats positives_of(const rt::Model& model, const Floats& x) {
  return rt::Session(model, 1).run({{"x", {{std::ssize(x)}, x}}})[0].to_vector<float>();
}

TEST(Loading, ListsInputsOutputsAndMetadata) {
  const rt::Model model = load(layer_file());
  const std::vector<rt::ValueInfo> inputs = model.inputs();
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_EQ(inputs[0].name, "x");
  EXPECT_EQ(inputs[0].element, INGOT_F32);
  EXPECT_EQ(inputs[0].shape, (rt::Shape{INGOT_DYNAMIC, 2}));
  EXPECT_FALSE(inputs[0].is_optional);
  EXPECT_TRUE(inputs[1].is_optional);
  EXPECT_EQ(model.outputs().at(0).name, "product");
  EXPECT_EQ(model.outputs().at(0).dim_names, (std::vector<std::string>{"rows", ""}));
  EXPECT_EQ(model.metadata("author"), "me");
  EXPECT_EQ(model.metadata("editor"), std::nullopt);

  const IngotValueInfo* info = nullptr;
  EXPECT_TRUE(failed(ingot_model_output(model.handle(), 2, &info), INGOT_INVALID, "2 outputs"));
  const rt::ValueInfo items = load(sequence_file()).outputs().at(0);
  EXPECT_TRUE(items.is_sequence);
  EXPECT_EQ(items.shape, std::nullopt);
}

TEST(Loading, AModelOutlivesItsFile) {
  const ScratchFolder folder;
  const std::string path = folder / "model.ingot";
  std::ofstream(path, std::ios::binary) << layer_file();
  const auto model = rt::Model::load_file(path);
  const auto copy = rt::Model::load_file(path, rt::LoadOptions().set_storage(INGOT_STORAGE_COPY));
  std::fstream(path, std::ios::in | std::ios::out) << std::string(layer_file().size(), 0);
  EXPECT_EQ(product_of_ones(model), kOnesProduct);
  std::filesystem::resize_file(path, 0);
  EXPECT_EQ(product_of_ones(model), kOnesProduct);
  EXPECT_EQ(product_of_ones(copy), kOnesProduct);
}

TEST(Loading, AFileInPlaceMayBeRenamedOverButNotOverwritten) {
  const ScratchFolder folder;
  const std::string path = folder / "model.ingot";
  std::ofstream(path, std::ios::binary) << layer_file();
  const auto in_place = [&] {
    return rt::Model::load_file(path, rt::LoadOptions().set_storage(INGOT_STORAGE_IN_PLACE));
  };
  const rt::Model replaced = in_place();
  std::ofstream(folder / "next", std::ios::binary) << self_tested_file({4, 6});
  std::filesystem::rename(folder / "next", path);
  EXPECT_EQ(product_of_ones(replaced), kOnesProduct);

  const rt::Model overwritten = in_place();
  std::fstream(path, std::ios::in | std::ios::out)
      << std::string(self_tested_file({4, 6}).size(), 0);
  EXPECT_EQ(product_of_ones(overwritten), (Floats{0, 0}));
}

TEST(Loading, MemoryIsCopiedUnlessItIsUsedInPlace) {
  const std::string file = layer_file();
  alignas(INGOT_ALIGNMENT) std::array<char, 8192> memory{};
  ASSERT_EQ(file.copy(memory.data(), memory.size()), file.size());
  rt::LoadOptions in_place;
  in_place.set_storage(INGOT_STORAGE_IN_PLACE);
  const rt::Model copied = rt::Model::load_memory(memory.data(), file.size());
  const rt::Model borrowed = rt::Model::load_memory(memory.data(), file.size(), in_place);
  EXPECT_EQ(product_of_ones(borrowed), kOnesProduct);
  EXPECT_EQ(std::string_view(memory.data(), file.size()), file);

  memory.fill(0);
  EXPECT_EQ(product_of_ones(copied), kOnesProduct);
  EXPECT_EQ(product_of_ones(borrowed), (Floats{0, 0}));
  EXPECT_TRUE(throws(INGOT_INVALID, "multiple of 64",
                     [&] { rt::Model::load_memory(&memory[1], file.size(), in_place); }));
}

TEST(Loading, AFailureGivesNoHandleAndPrintsNothing) {
  const std::string file = layer_file();
  const rt::Model other = load(file);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  IngotModel* model = other.handle();
  EXPECT_TRUE(failed(ingot_model_load_file("absent.ingot", nullptr, &model), INGOT_FILE_ERROR,
                     "absent.ingot"));
  EXPECT_EQ(model, nullptr);
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_EQ(ingot_model_load_memory(file.data(), size, nullptr, &model), INGOT_INVALID) << size;
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST(Loading, NullIsRefused) {
  IngotModel* model = nullptr;
  IngotSession* session = nullptr;
  std::size_t count = 0;
  std::int32_t flag = 0;
  const char* text = nullptr;
  const rt::LoadOptions options;
  for (const IngotStatus status : {
           ingot_load_options_create(nullptr),
           ingot_load_options_set_storage(nullptr, INGOT_STORAGE_COPY),
           ingot_load_options_add_operator(options.handle(), nullptr),
           ingot_load_options_add_plugin(options.handle(), nullptr),
           ingot_model_load_file(nullptr, nullptr, &model),
           ingot_model_load_file("model.ingot", nullptr, nullptr),
           ingot_model_load_memory(nullptr, 1, nullptr, &model),
           ingot_model_input_count(nullptr, &count),
           ingot_model_metadata(load(layer_file()).handle(), nullptr, &text),
           ingot_model_has_self_test(nullptr, &flag),
           ingot_session_run_self_test(nullptr),
           ingot_session_create(nullptr, 1, &session),
           ingot_session_run(nullptr, nullptr, 0, nullptr, 0),
           ingot_session_set_time_limit(nullptr, 1),
           ingot_session_cancel(nullptr),
           ingot_session_resume(nullptr),
       }) {
    EXPECT_TRUE(failed(status, INGOT_INVALID, "is null"));
  }
  ingot_load_options_free(nullptr);
  ingot_model_free(nullptr);
  ingot_session_free(nullptr);
}

TEST(ErrorText, BelongsToItsThread) {
  EXPECT_TRUE(throws(INGOT_INVALID, "7 is no", [] { rt::LoadOptions().set_storage(7); }));
  std::thread([] {
    EXPECT_STREQ(ingot_last_error(), "");
    EXPECT_TRUE(failed(ingot_session_cancel(nullptr), INGOT_INVALID, "null"));
  }).join();
  EXPECT_TRUE(std::string_view(ingot_last_error()).starts_with("7 is no"));
}

TEST(Elements, HaveTheirSizes) {
  EXPECT_EQ(ingot_element_size(INGOT_BF16), 2);
  EXPECT_EQ(ingot_element_size(rt::element_of<std::uint64_t>()), 8);
  EXPECT_EQ(ingot_element_size(INGOT_ABSENT), 0);
  EXPECT_EQ(ingot_element_size(1000), 0);
}

TEST(CustomOperators, ComeFromAPlugin) {
  const std::string file = positives_file();
  EXPECT_TRUE(throws(INGOT_UNSUPPORTED, "com.example.Positives", [&] { load(file); }));
  const rt::Model model = load(file, rt::LoadOptions().add_plugin(INGOT_EXAMPLE_PLUGIN));
  EXPECT_EQ(positives_of(model, {1, -2, 3}), (Floats{1, 3}));
}

TEST(CustomOperators, ComeFromTheProgram) {
  const auto infer = [](const IngotPluginCall* call) -> const char* {
    const std::int64_t size = INGOT_PLUGIN_UNKNOWN;
    call->output(call, 0, INGOT_F32, 1, &size);
    return nullptr;
  };
  const auto evaluate = [](const IngotPluginCall* call) -> const char* {
    if (call->inputs[0].shape[0] == 0) return "it has nothing to scale";
    const std::int64_t size = 1;
    *static_cast<float*>(call->output(call, 0, INGOT_F32, 1, &size)) =
        *static_cast<const float*>(call->inputs[0].data) * *static_cast<float*>(call->user_data);
    return nullptr;
  };
  float factor = 3;
  const rt::Model model =
      load(positives_file(),
           rt::LoadOptions().add_operator({"com.example.Positives", infer, evaluate, &factor}));
  EXPECT_EQ(positives_of(model, {5}), Floats{15});
  EXPECT_TRUE(throws(INGOT_INVALID, "nothing to scale", [&] { positives_of(model, {}); }));
  EXPECT_TRUE(throws(INGOT_INVALID, "lacks a name or a function",
                     [&] { rt::LoadOptions().add_operator({"Half", infer}); }));
}

}  // namespace
}  // namespace ingot::test
