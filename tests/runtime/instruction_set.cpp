// Where ONEDNN_MAX_CPU_ISA lowers oneDNN to AVX2, the vector kernels follow.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>

namespace ingot::test {
namespace {

class InstructionSet final : public testing::Environment {
 public:
  void SetUp() override {
    const char* limit = std::getenv("ONEDNN_MAX_CPU_ISA");
    // Highway gives better targets lower bits.
    if (limit != nullptr && std::string_view(limit) == "AVX2") hwy::DisableTargets(HWY_AVX2 - 1);
  }
};

const auto* const kInstructionSet = testing::AddGlobalTestEnvironment(new InstructionSet);

}  // namespace
}  // namespace ingot::test
