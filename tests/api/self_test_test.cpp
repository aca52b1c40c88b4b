// The stored self-test, through libingot_runtime.so.
#include <fstream>

#include "tests/api/support.h"
#include "tests/support/paths.h"

namespace ingot::test {
namespace {

TEST(SelfTest, PassesAndLeavesThePreviousOutputsValid) {
  rt::Session session(load(self_tested_file({4, 6})));
  const rt::TensorView product = session.run({{"x", {{1, 2}, Floats{1, 0}}}})[0];
  EXPECT_EQ(ingot_session_run_self_test(session.handle()), INGOT_OK);
  EXPECT_EQ(product.to_vector<float>(), (Floats{1, 2}));
}

TEST(SelfTest, NamesTheWrongOutputHoweverTheFileWasLoaded) {
  const ScratchFolder folder;
  const std::string file = self_tested_file({4, 7});
  const std::string path = folder / "model.ingot";
  std::ofstream(path, std::ios::binary) << file;
  for (const rt::Model& model :
       {load(file), rt::Model::load_file(path),
        rt::Model::load_file(path, rt::LoadOptions().set_storage(INGOT_STORAGE_COPY))}) {
    EXPECT_TRUE(model.has_self_test());
    EXPECT_TRUE(throws(INGOT_CHECK_FAILED, "output 'product', against the original model",
                       [&] { rt::Session(model).run_self_test(); }));
  }
}

TEST(SelfTest, ThatIsMissingDoesNotPass) {
  const rt::Model model = load(layer_file());
  EXPECT_FALSE(model.has_self_test());
  EXPECT_TRUE(throws(INGOT_INVALID, "--self-test", [&] { rt::Session(model).run_self_test(); }));
}

TEST(SelfTest, CanBeCancelled) {
  rt::Session session(load(self_tested_file({4, 6})));
  session.cancel();
  EXPECT_TRUE(throws(INGOT_CANCELLED, "", [&] { session.run_self_test(); }));
}

}  // namespace
}  // namespace ingot::test
