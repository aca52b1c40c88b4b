// The self-test and `verify`, with kernels that are made to compute wrongly.
#include "base/files.h"
#include "exporter/ingot_writer.h"
#include "pipeline/check/bounds.h"
#include "pipeline/commands.h"
#include "pipeline/quantize/quantize.h"
#include "pipeline/verify/verify.h"
#include "runtime/format/loader.h"
#include "tests/pipeline/faulty_kernels.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

fs::path demo_file(const char* name) { return source_folder() / "models/fashion" / name; }

OptimizeRequest with_self_test(const fs::path& output) {
  return {{.model = demo_file("model.onnx"), .output = output, .self_test = true}};
}

SelfTestResult self_test_of(const fs::path& path, const std::vector<KernelEntry>* table = nullptr) {
  IngotFile file = load_whole_ingot(path);
  Session session(std::make_shared<const Program>(std::move(file.model)),
                  {.threads = 1, .kernel_table = table});
  return run_self_test(file.self_test.value(), session);
}

/// Runs a kernel, and then clips its u8 results, as sums that saturate would.
class SaturatingKernel final : public Kernel {
 public:
  explicit SaturatingKernel(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  static std::unique_ptr<Kernel> prepare(const KernelRequest& request) {
    if (request.out[0].element != ElementType::U8) return nullptr;
    return std::make_unique<SaturatingKernel>(prepare_builtin_kernel(request));
  }

  std::string name() const override { return kernel_->name(); }
  std::size_t scratch_bytes() const override { return kernel_->scratch_bytes(); }
  void run(Inputs in, Outputs out, std::byte* scratch) override {
    kernel_->run(in, out, scratch);
    const std::span<std::uint8_t> codes = out[0].mutable_values<std::uint8_t>();
    const auto ceiling = static_cast<std::uint8_t>(std::ranges::max(codes) / 2);
    for (std::uint8_t& code : codes) code = std::min(code, ceiling);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
};

TEST(SelfTest, FailsWhenAFloatKernelComputesWrongly) {
  const ScratchFolder folder;
  const fs::path file = folder / "model.ingot";
  ASSERT_TRUE(optimize_command(with_self_test(file), {.threads = 1}).is_written());
  EXPECT_TRUE(self_test_of(file).passed());
  for (const char* op : {"FusedConv", "FusedMatMul"}) {
    const std::vector<KernelEntry> table = table_with_fault(op);
    const SelfTestResult result = self_test_of(file, &table);
    ASSERT_FALSE(result.passed()) << op;
    EXPECT_TRUE(result.failures[0].starts_with("output 'logits', against the original"));
  }
}

TEST(SelfTest, FailsWhenAnInt8KernelComputesWrongly) {
  const ScratchFolder folder;
  const fs::path file = folder / "model.ingot";
  QuantizeRequest request{with_self_test(file)};
  request.data.source = demo_file("calibration.npz");
  request.fast = true;
  ASSERT_TRUE(quantize_command(request, {.threads = 1}).optimize.has_value());
  EXPECT_TRUE(self_test_of(file).passed());
  std::vector<KernelEntry> table = table_with_fault("FusedConv", SaturatingKernel::prepare);
  table.front().types = {ElementType::U8};
  EXPECT_FALSE(self_test_of(file, &table).passed());

  // Even without a self-test, quantize runs the file that it wrote.
  fs::remove(file);
  request.report = folder / "page.html";
  request.self_test = false;
  request.self_test_data = {};
  const QuantizeResult result = quantize_command(request, {.threads = 1, .kernel_table = &table});
  ASSERT_FALSE(result.failures.empty());
  EXPECT_TRUE(result.failures[0].starts_with("the file differs"));
  EXPECT_FALSE(fs::exists(file));
  const SharedBytes page = map_file(request.report);
  EXPECT_NE(page.text().find("model.ingot fails when it is read back"), std::string::npos);
}

TEST(SelfTest, KeepsAFileThatFailsItFromBeingWritten) {
  const ScratchFolder folder;
  const std::vector<KernelEntry> table = table_with_fault("FusedMatMul");
  OptimizeRequest request = with_self_test(folder / "model.ingot");
  request.no_check = true;
  EXPECT_FALSE(optimize_command(request, {.threads = 1, .kernel_table = &table}).is_written());
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(SelfTest, IsRefusedIfItCannotFail) {
  Model model;
  model.graph.add_output("y", model.graph.add_input("x", {ElementType::F32, to_dims({1})}));
  const auto load = [&](const SelfTest& test) {
    return [&model, test] { load_whole_ingot(to_ingot_bytes(model, &test)); };
  };
  EXPECT_TRUE(raises(ErrorKind::Invalid, "expects no output", load({})));
  const Expectation vague{"y", Baseline::Original, floats({1}, {1}), {.min_sqnr = std::nan("")}};
  EXPECT_TRUE(raises(ErrorKind::Invalid, "a bound is nan", load({.expectations = {vague}})));
}

TEST(SelfTestBounds, LeaveRoomAroundTheVariants) {
  // An error of 0.05 beside a norm of 5 is 40 dB.
  const std::vector<Datum> variants = {floats({2}, {3, 4}), floats({2}, {3, 4.049F})};
  const Criteria criteria = bounds_around(variants[0], ElementType::F32, variants).value();
  EXPECT_EQ(criteria.min_sqnr, 34);
  EXPECT_EQ(criteria.tolerance.value().absolute, 0.25);
  EXPECT_TRUE(are_telling(criteria, variants[0]));
}

TEST(SelfTestBounds, PassOverWhatRoundingDecides) {
  const Datum labels = integers({1, 2, 3, 4});
  const auto bounds = [&](const Datum& variant) {
    return bounds_around(labels, ElementType::I64, {&variant, 1});
  };
  EXPECT_EQ(bounds(labels).value().tolerance.value().absolute, 0);
  EXPECT_FALSE(bounds(integers({2, 1, 3, 4})).has_value());
  EXPECT_FALSE(bounds(integers({1, 2, 3})).has_value());
}

TEST(Verify, RunsTheOriginalOnNoneOfTheModelsKernels) {
  const fs::path model = demo_file("model.onnx");
  const std::vector<KernelEntry> table = table_with_fault("Relu");
  EXPECT_FALSE(verify_model({model, model}, {.threads = 1, .kernel_table = &table}).passed());
}

}  // namespace
}  // namespace ingot::test
