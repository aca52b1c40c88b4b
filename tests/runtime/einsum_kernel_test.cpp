#include "ir/ops/linear/einsum.h"
#include "tests/runtime/kernel_check.h"

namespace ingot::test {
namespace {

TEST(EinsumKernel, MatchesTheReference) {
  struct Case {
    std::string equation;
    std::vector<Extents> shapes;
    std::string_view kernel = "onednn";
  };
  for (const auto& [equation, shapes, kernel] :
       std::vector<Case>{{"bshk,hkd->bsd", {{2, 5, 3, 4}, {3, 4, 19}}},
                         {"bqhd,bkhd->bhqk", {{2, 5, 3, 4}, {2, 7, 3, 4}}},
                         {"...ij,...jk", {{2, 1, 3, 4}, {5, 4, 6}}},
                         {"i,j->ji", {{3}, {17}}},
                         {"bi,bi->b", {{6, 9}, {6, 9}}},
                         {"ij,kl->i", {{2, 3}, {4, 5}}},
                         {"ij,j->i", {{2, 1}, {5}}},
                         {"iij,jk", {{3, 3, 4}, {4, 2}}},
                         {"bi,oij,bj->bo", {{2, 3}, {4, 3, 5}, {2, 5}}},
                         {",", {{}, {}}},
                         {"ijk->j", {{2, 3, 4}}},
                         {"iji->ji", {{3, 2, 3}}, "vector"},
                         {"i,j->i", {{2}, {0}}, "reference"}}) {
    std::vector<Tensor> inputs;
    for (const Extents& shape : shapes) inputs.push_back(random_tensor(shape, inputs.size()));
    EXPECT_TRUE(kernel_matches_reference({Einsum{equation}, inputs}, kernel));
  }
}

}  // namespace
}  // namespace ingot::test
