// -tune, and the file that keeps its winners.

#include <sys/stat.h>

#include <regex>
#include <thread>

#include "tests/gpu/on_gpu.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

/// Untuned it runs on cuBLASLt.
std::string Pointwise(int batch = 4, int outputs = 8) {
  return Input("x", {batch, 8, 4, 4}) + Conv("x", "y", outputs, 1) + Op("ReLU", "y", "y");
}

class Tuning : public WithLibrariesOnly {
 protected:
  struct Outcome {
    std::string method;
    int timings;
    std::vector<std::string> warnings;
  };

  Outcome Forward(Net& net, const std::string& text = Pointwise()) {
    const int before = counters_.timings;
    ExpectRightAnswer(net, text);
    return {Methods(net)[0], counters_.timings - before, net.report().warnings};
  }

  Outcome Forward(const NetOptions& options, const std::string& text = Pointwise()) {
    Net net = SeededNet(text, options);
    return Forward(net, text);
  }

  void Edit(const std::string& pattern, const std::string& replacement) {
    dir_.Write("cache", std::regex_replace(dir_.Read("cache"), std::regex(pattern), replacement));
  }

  const NetOptions kTune{.tune = true};
  TempDir dir_;
  ScopedEnv cache_{"INFER_TUNING_CACHE", dir_.path() / "cache"};
  ScopedEnv slow_{"STAND_IN_SLOW", "cublas"};
};

TEST_F(Tuning, IsOffByDefault) {
  const Outcome outcome = Forward({});
  EXPECT_EQ(outcome.method, "cuBLASLt fused");
  EXPECT_EQ(outcome.timings, 0);
  EXPECT_FALSE(exists(dir_.path() / "cache"));
}

TEST_F(Tuning, PicksTheFastestAndLaterRunsTakeThatUntimed) {
  const Outcome tuned = Forward(kTune);
  EXPECT_THAT(tuned.method, StartsWith("cuDNN"));
  EXPECT_EQ(counters_.last_workspace, 0U);  // The second plan.
  EXPECT_GT(tuned.timings, 0);
  EXPECT_THAT(tuned.warnings, IsEmpty());
  EXPECT_THAT(dir_.Read("cache"),
              AllOf(HasSubstr("version: 1"), HasSubstr("stand-in"), HasSubstr("4x4x4")));
  for (const NetOptions& options : {kTune, NetOptions()}) {
    const int searches = counters_.plan_searches;
    const Outcome later = Forward(options);
    EXPECT_EQ(later.method, tuned.method);
    EXPECT_EQ(later.timings, 0);
    EXPECT_EQ(counters_.plan_searches, searches);
  }
}

TEST_F(Tuning, NeverPicksAFasterPlanThatIsWrong) {
  const ScopedEnv equal("STAND_IN_SLOW", "none");
  Forward(kTune);
  Edit("second", "first");
  const ScopedEnv injected("STAND_IN_FAULT", "first_plan_wrong");
  Forward({});
  EXPECT_EQ(counters_.last_workspace, 0U);
  Forward(kTune);
  EXPECT_THAT(dir_.Read("cache"), Not(HasSubstr(R"(plan: "first")")));
}

TEST_F(Tuning, ClonesAndSimilarShapesReuseTheWinners) {
  Net net = SeededNet(Pointwise(), kTune);
  Net clone = net.Clone();
  const std::string method = Forward(net).method;
  for (const int batch : {4, 3, 8}) {
    clone.input_blobs()[0]->Reshape(batch, 8, 4, 4);
    const Outcome outcome = Forward(clone);
    EXPECT_EQ(outcome.method, method);
    EXPECT_EQ(outcome.timings, 0);
  }
  clone.input_blobs()[0]->Reshape(16, 8, 4, 4);
  EXPECT_GT(Forward(clone).timings, 0);
}

TEST_F(Tuning, TheFileServesSimilarShapesUnlessTheyAreToBeTuned) {
  const std::string method = Forward(kTune).method;
  EXPECT_EQ(Forward({}, Pointwise(3)).method, method);
  EXPECT_EQ(Forward({}, Pointwise(1)).method, "cuBLASLt fused");
  EXPECT_GT(Forward(kTune, Pointwise(3)).timings, 0);
}

TEST_F(Tuning, AnotherCardOrLibraryHasWinnersOfItsOwn) {
  Forward(kTune);
  for (const char* variable : {"STAND_IN_CUDNN", "STAND_IN_CAPABILITY"}) {
    const ScopedEnv other(variable, "90");
    EXPECT_EQ(Forward({}).method, "cuBLASLt fused");
    EXPECT_GT(Forward(kTune).timings, 0);
  }
  EXPECT_EQ(Forward(kTune).timings, 0);
}

TEST_F(Tuning, ReadsVersionOneOfTheFile) {
  dir_.Write("cache", fmt::format(R"(version: 1
      card {{
        name: "stand-in, not a real GPU, sm 86, 7 GiB, CUDA 13.0, cuDNN 0, cuBLAS none, infer {}"
        winner {{ problem: "convolution 1x1 stride 1x1 pad 0x0 dilation 1x1 groups 1 bias clip 0 to inf, 8 floats, 8 floats"
                  size: "4x4x4 to 4x4" pixels: 64 method: "cuDNN + kernel" plan: "second" }}
      }})",
                                  kVersion));
  EXPECT_EQ(Forward({}).method, "cuDNN + kernel");
}

TEST_F(Tuning, ADamagedFileOnlyCostsTimeAndIsKept) {
  Forward(kTune);
  const std::string whole = dir_.Read("cache");
  for (const std::string& damaged : {whole.substr(0, whole.size() - 30), std::string("\0\xff\1", 3),
                                     std::string(), Pointwise()}) {
    dir_.Write("cache", damaged);
    EXPECT_THAT(Forward({}).warnings, ElementsAre(AllOf(HasSubstr("ignored the tuning cache"),
                                                        HasSubstr(dir_.path().string()))));
    EXPECT_GT(Forward(kTune).timings, 0);
    EXPECT_EQ(dir_.Read("cache.damaged"), damaged);
    EXPECT_EQ(Forward(kTune).timings, 0);
  }
}

TEST_F(Tuning, AWinnerThatDoesNotExistIsPassedOver) {
  for (const auto& [pattern, replacement] :
       {std::pair{"second", "third"}, {"cuDNN (fused|\\+ kernel)", "depthwise"}}) {
    Forward(kTune);
    Edit(pattern, replacement);
    EXPECT_EQ(Forward({}).method, "cuBLASLt fused");
  }
}

TEST_F(Tuning, AFileOfALaterVersionIsLeftAlone) {
  dir_.Write("cache", "version: 2 something_new: 1");
  EXPECT_THAT(Forward(kTune).warnings,
              ElementsAre(HasSubstr("has version 2"), HasSubstr("were not saved")));
  EXPECT_EQ(dir_.Read("cache"), "version: 2 something_new: 1");
}

TEST_F(Tuning, AnUnwritableCacheGivesAWarningAndTheWinnersAllTheSame) {
  dir_.Write("file", "");
  ASSERT_EQ(mkfifo((dir_.path() / "pipe").c_str(), 0600), 0);
  for (const std::string path :
       {dir_.path() / "file/cache", dir_.path() / "pipe", dir_.path(), std::filesystem::path()}) {
    const ScopedEnv cache("INFER_TUNING_CACHE", path);
    const Outcome outcome = Forward(kTune);
    EXPECT_THAT(outcome.method, StartsWith("cuDNN"));
    EXPECT_THAT(outcome.warnings, ::testing::Contains(HasSubstr("were not saved"))) << path;
  }
}

TEST_F(Tuning, ProcessesThatShareTheFileKeepEachOthersWinners) {
  constexpr int kProcesses = 6;
  std::vector<std::jthread> threads(kProcesses);
  for (int i = 0; i < kProcesses; ++i) {
    threads[i] = std::jthread([i] {
      const TempDir own;
      own.Write("m", Pointwise(4, i + 1));
      EXPECT_EQ(RunProgram("infer", "time -model m -gpu 0 -tune -iterations 1", own), 0)
          << own.Read("err");
    });
  }
  threads.clear();
  for (int i = 0; i < kProcesses; ++i) EXPECT_EQ(Forward(kTune, Pointwise(4, i + 1)).timings, 0);
}

TEST_F(Tuning, TheProgramsSayWhenTheCacheCannotBeUsed) {
  dir_.Write("m", Pointwise());
  dir_.Write("cache", "{");
  EXPECT_EQ(RunProgram("infer", "time -model m -gpu 0 -iterations 1", dir_), 0);
  EXPECT_THAT(dir_.Read("err"), HasSubstr("infer: ignored the tuning cache"));
  EXPECT_EQ(RunProgram("infer", "time -model m -tune", dir_), 2);
}

TEST(GpuTuning, GivesTheRightAnswerInEachPrecision) {
  const TempDir dir;
  const ScopedEnv cache("INFER_TUNING_CACHE", dir.path() / "new/folder/cache");
  for (const Precision precision : {Precision::kFp32, Precision::kTf32, Precision::kFp16}) {
    for (const bool tune : {true, false}) {
      Net net = SeededNet(SmallNet(), {.precision = precision, .tune = tune});
      for (int run = 0; run < 3; ++run)
        ExpectRightAnswer(net, SmallNet(), precision == Precision::kFp32 ? 1e-4F : 1e-2F);
      EXPECT_THAT(net.report().warnings, IsEmpty());
    }
  }
}

}  // namespace
}  // namespace infer::test
