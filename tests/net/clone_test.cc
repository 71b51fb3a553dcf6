// Weights are shared and state is not: clones, threads and fork.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "src/net/engine.hpp"
#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

const std::string kClonedNet = Input("x", {1, 16, 24, 24}) + Conv("x", "a", 32, 3, 1) +
                               Op("ReLU", "a", "a") + Conv("a", "y", 32, 1);

Blob& LastWeight(const Net& net) { return *net.layer_by_name("y")->blobs()[0]; }

Floats SeededAnswer(Net& net, unsigned seed = 1) {
  SeedInputs(net, seed);
  return Values(*net.Forward()[0]);
}

TEST(Clone, SharesRawAndPackedWeights) {
  Net net = SeededNet(kClonedNet);
  const Floats answer = SeededAnswer(net);
  Net clone = net.Clone();
  EXPECT_EQ(LastWeight(clone).cpu_data(), LastWeight(net).cpu_data());
  // Without its source, the clone can be right only with what the first Net packed.
  const Floats zeros(1024);
  internal::EngineOf(clone)
      .weights.constant(LastWeight(clone))
      ->Relocate({std::shared_ptr<void>(), zeros.data()});
  EXPECT_EQ(SeededAnswer(clone), answer);
}

TEST(Clone, HasTheShapesAndOptionsButItsOwnBlobsAndOutlivesItsSource) {
  auto net = std::make_unique<Net>(SeededNet(kClonedNet, {.threads = 3}));
  net->input_blobs()[0]->Reshape(2, 16, 5, 5);
  const Floats answer = SeededAnswer(*net);
  Net clone = net->Clone();
  EXPECT_EQ(clone.threads(), 3);
  clone.set_threads(1);
  EXPECT_EQ(net->threads(), 3);
  SeededAnswer(clone, 2);
  EXPECT_EQ(Values(*net, "y"), answer);
  net.reset();
  EXPECT_EQ(SeededAnswer(clone), answer);
}

TEST(Clone, WritingAWeightChangesOnlyTheWritersNet) {
  Net net = SeededNet(kClonedNet);
  Net clone = net.Clone();
  Net bystander = clone.Clone();
  const Floats answer = SeededAnswer(net);
  LastWeight(clone).mutable_cpu_data()[0] = 5;
  EXPECT_NE(SeededAnswer(clone), answer);
  EXPECT_EQ(SeededAnswer(net), answer);
  LastWeight(net).mutable_cpu_data()[0] = 5;
  EXPECT_EQ(SeededAnswer(net), SeededAnswer(clone));
  EXPECT_EQ(SeededAnswer(bystander), answer);
}

TEST(Clone, TakesEditsMadeBeforeItButNotLaterOnesThroughTheSamePointer) {
  Net net = SeededNet(kClonedNet);
  SeededAnswer(net);
  float* weights = LastWeight(net).mutable_cpu_data();
  weights[0] = 5;
  Net clone = net.Clone();
  const Floats answer = SeededAnswer(net);
  weights[0] = 6;
  EXPECT_EQ(SeededAnswer(clone), answer);
  EXPECT_NE(SeededAnswer(net), answer);
}

TEST(Threads, ComeFromTheEnvironmentUnlessGiven) {
  const auto threads = [](const char* own, const char* open_mp, int given = 0) {
    const ScopedEnv first("INFER_THREADS", own);
    const ScopedEnv second("OMP_NUM_THREADS", open_mp);
    return NewNet(kClonedNet, {.threads = given}).threads();
  };
  EXPECT_EQ(threads("5", "1", 3), 3);
  EXPECT_EQ(threads("5", "1"), 5);
  EXPECT_EQ(threads("", "1,4"), 1);
  EXPECT_EQ(threads("", "1000"), threads("", "")) << "it only limits";
  EXPECT_EQ(threads("", "many"), threads("", ""));
  EXPECT_THAT(ErrorOf([&] { threads("2x", ""); }),
              testing::StartsWith("INFER_THREADS: it is \"2x\""));
}

TEST(Clone, ManyThreadsCloneAndRunAtOnce) {
  const Net source = SeededNet(kClonedNet, {.threads = 2});
  Net own = SeededNet(kClonedNet);
  std::vector<Floats> answers(6);
  {
    std::vector<std::jthread> threads(answers.size());
    for (unsigned i = 0; i < answers.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        Net clone = source.Clone();
        for (int run = 0; run < 10; ++run) answers[i] = SeededAnswer(clone, i);
      });
    }
  }
  for (unsigned i = 0; i < answers.size(); ++i) EXPECT_EQ(answers[i], SeededAnswer(own, i));
}

TEST(Fork, ANetThatHasRunWorksInTheChildAndInTheParent) {
  auto used = std::make_unique<Net>(SeededNet(kClonedNet, {.threads = 3}));
  auto unused = std::make_unique<Net>(used->Clone());
  const Floats answer = SeededAnswer(*used);
  SeededAnswer(*unused);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool right = SeededAnswer(*used) == answer;
    used.reset();
    unused.reset();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(SeededAnswer(*used), answer);
}

TEST(Clone, WorksInAChildThatWasForkedWhileAnotherThreadCloned) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizers' own locks do not survive such a fork";
#endif
  const std::string text = Input("x", {1, 4, 3, 3}) + Conv("x", "y", 4, 1);
  const Net source = SeededNet(text, {.threads = 1});
  source.Clone().Forward();
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      source.Clone();
      LayerTypes();
    }
  });
  for (int i = 0; i < 50; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      source.Clone().Forward();
      SeededNet(text, {.threads = 1}).Forward();
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace infer::test
