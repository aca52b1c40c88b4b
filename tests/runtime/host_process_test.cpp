// What the process around a session may do to OpenMP and to Highway.
#include <hwy/targets.h>
#include <omp.h>

#include "ir/interpreter.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/normalization/softmax.h"
#include "runtime/cpu/instruction_set.h"
#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

/// Large enough for threads, on one of Ingot's own products and on one of oneDNN's.
class HostProcess : public testing::Test {
 protected:
  HostProcess() {
    Graph graph;
    Value* x = graph.add_input("x", Type::of(feed_.at("x").tensor()));
    x = graph.add(FusedMatMul{}, {x, graph.add_constant(random_tensor({192, 192}, 2))});
    x = graph.add(MatMul{}, {x, graph.add_constant(random_tensor({192, 192}, 3, -0.1, 0.1))});
    graph.add_output("y", graph.add(Softmax{}, {x}));
    expected_ = interpret(graph, std::array{feed_.at("x")})[0];
    program_ = std::make_shared<const Program>(Model{std::move(graph)});
  }

  Session session(int threads) const { return Session(program_, {threads}); }
  testing::AssertionResult is_right(Session& session) const {
    return is_close(session.run(feed_)[0], expected_, {1e-3, 1e-6});
  }

  /// Each of the host's threads runs its session, which has already planned outside the region.
  int right_in_a_team() const {
    static constexpr int kTeam = 3;
    std::array<Session, kTeam> sessions{session(1), session(2), session(4)};
    for (Session& own : sessions) EXPECT_TRUE(is_right(own));
    int right = 0;
#pragma omp parallel for num_threads(kTeam) default(none) shared(sessions, kTeam) \
    reduction(+ : right)
    for (int i = 0; i < kTeam; ++i) right += is_right(sessions[i]) ? 1 : 0;
    for (Session& own : sessions) EXPECT_TRUE(is_right(own));
    return right;
  }

 private:
  Feed feed_{{"x", random_tensor({200, 192}, 1)}};
  Datum expected_;
  std::shared_ptr<const Program> program_;
};

TEST_F(HostProcess, MayRunSessionsInItsOwnParallelRegion) {
  const int before = omp_get_max_active_levels();
  for (const int levels : {0, 1, 2}) {
    omp_set_max_active_levels(levels);
    EXPECT_EQ(right_in_a_team(), 3) << levels;
  }
  omp_set_max_active_levels(before);
}

TEST_F(HostProcess, KeepsItsDynamicTeamsAndTheirSize) {
  const int before = omp_get_max_threads();
  omp_set_dynamic(1);
  Session crowded = session(16);
  EXPECT_TRUE(is_right(crowded));
  EXPECT_NE(omp_get_dynamic(), 0);
  EXPECT_EQ(omp_get_max_threads(), before);
  omp_set_dynamic(0);
}

TEST_F(HostProcess, MayUseHighwayWithoutChangingALiveSession) {
  Session live = session(1);
  EXPECT_TRUE(is_right(live));
  const std::string before = instruction_set().vector;
  for (const std::int64_t disabled : {std::int64_t{HWY_SSE2 - 1}, std::int64_t{0}}) {
    hwy::DisableTargets(disabled);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    EXPECT_TRUE(is_right(live));
    EXPECT_EQ(instruction_set().vector, before);
  }
}

}  // namespace
}  // namespace ingot::test
