// Independent branches on several streams of one CUDA Graph.

#include "src/gpu/schedule.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/random_graph.hpp"

namespace infer::test {
namespace {

std::string Inception() {
  return Input("x", {1, 8, 6, 6}) + Conv("x", "a", 8, 1) + Conv("x", "b1", 4, 1) +
         Conv("b1", "b", 8, 3, 1) + Conv("x", "c1", 4, 1) + Conv("c1", "c", 4, 5, 2) +
         Op("Pooling", "x", "d1", "pooling_param { kernel_size: 3 pad: 1 }") +
         Conv("d1", "d", 4, 1) + Op("Concat", "a b c d", "all") + Conv("all", "y", 8, 1);
}

plan::Operand At(std::size_t offset, int channels = 4, int stride = 4) {
  return {{{.w = 4, .c = channels}}, {.offset = sizeof(float) * offset, .stride = stride}};
}

/// For each op, its stream and then the ops that it waits for.
std::vector<std::vector<int>> Turns(
    const std::vector<std::pair<plan::Operand, plan::Operand>>& moves) {
  std::vector<plan::PlacedOp> placed;
  placed.reserve(moves.size());
  std::vector<const plan::PlacedOp*> ops;
  ops.reserve(moves.size());
  for (const auto& [from, to] : moves)
    ops.push_back(&placed.emplace_back(plan::PlacedOp{{plan::Softmax{}}, {from}, to}));
  std::vector<std::vector<int>> turns;
  for (gpu::Turn& turn : gpu::Schedule(ops, 3)) {
    turn.waits_for.insert(turn.waits_for.begin(), turn.stream);
    turns.push_back(turn.waits_for);
  }
  return turns;
}

TEST(Schedule, LetsSlicesOfOneValueBeWrittenSideBySide) {
  using Expected = std::vector<std::vector<int>>;
  EXPECT_EQ(Turns({{At(0), At(16)},
                   {At(16), At(32, 4, 8)},
                   {At(16), At(36, 4, 8)},
                   {At(32, 8, 8), At(64, 8, 8)}}),
            (Expected{{0}, {0}, {1, 0}, {1, 1}}));
  // These two share a channel.
  EXPECT_EQ(Turns({{At(0), At(32, 4, 8)}, {At(0), At(35, 4, 8)}}), (Expected{{0}, {0}}));
}

TEST(Schedule, KeepsAWriterBehindEarlierReadersOfItsMemory) {
  using Expected = std::vector<std::vector<int>>;
  EXPECT_EQ(Turns({{At(0), At(16)}, {At(0), At(32)}, {At(48), At(0)}}),
            (Expected{{0}, {1}, {1, 0}}));
}

TEST(GpuBranches, GiveTheRightAnswerInEveryReplay) {
  for (const bool tune : {false, true}) {
    Net net = SeededNet(Inception(), {.tune = tune});
    for (int run = 0; run < 6; ++run) ExpectRightAnswer(net, Inception(), 1e-4F);
  }
}

class Branches : public OnStandIn {
 protected:
  /// Whether a Net's steady Forward is a graph with branches.
  bool AreUsed(Net& net) {
    for (int run = 0; run < 2; ++run) net.Forward();
    const int before = counters_.branching_replays;
    net.Forward();
    return counters_.branching_replays > before;
  }
};

TEST_F(Branches, AreForNetworksThatHaveThem) {
  Net inception = SeededNet(Inception());
  Net chain = SeededNet(SmallNet());
  EXPECT_TRUE(AreUsed(inception));
  EXPECT_FALSE(AreUsed(chain));
}

TEST_F(Branches, AreDroppedIfTheirResultsDiffer) {
  const ScopedEnv injected("STAND_IN_FAULT", "waits_ignored");
  Net net = SeededNet(Inception());
  EXPECT_FALSE(AreUsed(net));
  ExpectRightAnswer(net, Inception());
}

/// If a graph had a wrong schedule, the check at its recording would most likely drop it.
TEST_F(Branches, OfRandomGraphsAreNeverDroppedAndGiveTheSameBits) {
  int branching = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const std::string text = RandomGraph(dice);
    Net net = SeededNet(text);
    net.Prepare();  // Or a later segment might move the arena, and so delay a recording.
    const Floats first = Values(*net.Forward().back());
    const int before = counters_.branching_replays;
    net.Forward();
    const int after_recording = counters_.branching_replays;
    for (int run = 0; run < 4; ++run)
      ASSERT_THAT(Values(*net.Forward().back()), Near(first, 0)) << text;
    // Each graph is replayed twice as it is recorded: for the check, and for that Forward.
    ASSERT_EQ(counters_.branching_replays - after_recording, 2 * (after_recording - before))
        << text;
    branching += after_recording > before ? 1 : 0;
  }
  EXPECT_GT(branching, 5);
}

}  // namespace
}  // namespace infer::test
