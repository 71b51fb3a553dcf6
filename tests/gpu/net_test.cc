// Where a Net runs, and what it copies.

#include <algorithm>
#include <latch>
#include <thread>
#include <tuple>

#include "tests/gpu/on_gpu.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

TEST(GpuNet, CopiesOnlyWhatIsAskedFor) {
  Net net = SeededNet(SmallNet());
  net.Forward();
  EXPECT_EQ(net.report().uploads, 1);
  EXPECT_EQ(net.report().downloads, 0);
  net.output_blobs()[0]->cpu_data();
  EXPECT_EQ(net.report().downloads, 1);

  net.input_blobs()[0]->Reshape(1, 8, 10, 10);
  net.Forward();
  const RunReport report = net.report();
  EXPECT_EQ(report.device, Device::Gpu(0));
  EXPECT_EQ(report.layers_on_gpu.size(), 5U);
  EXPECT_EQ(report.uploaded_bytes, 800 * sizeof(float));  // Not all that the blob has room for.
  EXPECT_EQ(report.downloaded_bytes, 5 * sizeof(float));
}

TEST(GpuNet, MovesBlobsThatAreLargerThanItsStagingBuffer) {
  Net net =
      Net::FromMemory(Input("x", {5'000'001}) + Op("Power", "x", "a", "power_param { shift: 1 }") +
                      HostLayer("a", "b") + Op("Power", "b", "y", "power_param { shift: 1 }"));
  Set(*net.input_blobs()[0], Ramp(5'000'001));
  net.Forward();
  // The blobs around the layer on the host are not page-locked.
  EXPECT_TRUE(Values(net, "a") == Ramp(5'000'001, 1));
  EXPECT_TRUE(std::ranges::equal(Values(net, "y"), Values(net, "b"),
                                 [](float y, float b) { return y == b + 1; }));
}

TEST(GpuNet, NamesALayerThatRunsOnTheCpu) {
  const std::string text =
      Input("x", {1, 4, 5, 5}) + Conv("x", "a", 4, 3, 2) +
      Op("BatchNorm", "a", "norm", "batch_norm_param { use_global_stats: false }") +
      Op("ReLU", "norm", "y");
  Net net = SeededNet(text);
  for (int run = 0; run < 3; ++run) ExpectRightAnswer(net, text);
  EXPECT_THAT(net.report().Describe(),
              ContainsRegex(R"(^ran 2 of 3 layers on GPU 0 \(.*\); on the CPU: "norm"$)"));
}

TEST(GpuNet, FollowsTheModeAfterLoading) {
  Net net = SeededNet(SmallNet());
  for (const bool gpu : {false, true, false, true}) {
    gpu ? set_mode_gpu() : set_mode_cpu();
    ExpectRightAnswer(net);
    EXPECT_EQ(net.report().device.is_gpu(), gpu);
  }
}

TEST(GpuNet, RecomputesAnInnerBlobWhereTheLastForwardRan) {
  Net net = SeededNet(SmallNet());
  Net plain = SeededNet(SmallNet(), kPlain);
  net.Forward();
  plain.Forward();
  set_mode_cpu();
  EXPECT_THAT(Values(net, "a"), Near(Values(plain, "a")));
  set_mode_gpu();
}

TEST(GpuNet, ClonesRunSideBySide) {
  const Net source = SeededNet(SmallNet());
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Net clone = source.Clone();
      for (int run = 0; run < 12; ++run) {
        clone.input_blobs()[0]->Reshape(1 + run / 4, 8, 10, 10);
        ExpectRightAnswer(clone);
      }
      EXPECT_TRUE(clone.report().device.is_gpu());
    });
  }
}

TEST(GpuNet, TheReferenceLayersRefuseIt) {
  EXPECT_THAT(ErrorOf([] { SeededNet(SmallNet(), {.reference = true}).Forward(); }),
              HasSubstr("only on the CPU"));
}

using Gpu = OnStandIn;

TEST_F(Gpu, ASteadyForwardIsOneUploadOneGraphAndOneDownload) {
  Net net = SeededNet(SmallNet());
  for (int run = 0; run < 2; ++run) ExpectRightAnswer(net);
  const int copies = counters_.copies, launches = counters_.launches, replays = counters_.replays;
  ExpectRightAnswer(net);
  EXPECT_EQ(counters_.copies - copies, 2);
  EXPECT_EQ(counters_.launches - launches, 0);
  EXPECT_EQ(counters_.replays - replays, 1);
  EXPECT_EQ(net.report().uploads, 1);
  EXPECT_EQ(net.report().downloads, 1);
}

TEST_F(Gpu, AGraphIsRecordedAgainAfterMemoryHasMoved) {
  Net net = SeededNet(SmallNet());
  std::vector<int> replays;
  for (const int batch : {2, 2, 2, 9, 2, 2, 9, 2}) {
    net.input_blobs()[0]->Reshape(batch, 8, 10, 10);
    net.Prepare();  // Its trials replay graphs too.
    const int before = counters_.replays;
    ExpectRightAnswer(net);
    replays.push_back(counters_.replays - before);
  }
  EXPECT_THAT(replays, ElementsAre(0, 1, 1, 0, 0, 1, 1, 1));
}

TEST_F(Gpu, RunsStepByStepIfRecordingFails) {
  const ScopedEnv injected("STAND_IN_FAULT", "no_recording");
  Net net = SeededNet(SmallNet());
  for (int run = 0; run < 3; ++run) ExpectRightAnswer(net);
}

TEST_F(Gpu, APreparedShapeNeedsNoMorePlanningHoweverManyFollow) {
  Net net = SeededNet(SmallNet());
  net.Prepare();
  for (int side = 11; side < 40; ++side) {
    net.input_blobs()[0]->Reshape(1, 8, side, 1);
    net.Forward();
  }
  const int searches = counters_.plan_searches;
  net.input_blobs()[0]->Reshape(2, 8, 10, 10);
  ExpectRightAnswer(net);
  EXPECT_EQ(counters_.plan_searches, searches);
}

TEST_F(Gpu, TheLastMutableAccessorWins) {
  Net net = Net::FromMemory(Input("x", {1}) + Op("Power", "x", "y", "power_param { scale: 2 }"));
  float* host = net.input_blobs()[0]->mutable_cpu_data();
  float* device = net.input_blobs()[0]->mutable_gpu_data();
  const float* result = net.output_blobs()[0]->gpu_data();
  const auto expect = [&](float value, int copies) {
    net.Forward();
    stand_in::RunOnDevice(0, [&] { EXPECT_EQ(*result, value); });
    EXPECT_EQ(net.report().uploads + net.report().downloads, copies);
  };
  *host = 100;
  for (const float x : {1.0F, 2.0F}) {
    stand_in::RunOnDevice(0, [&] { *device = x; });
    expect(2 * x, 0);
  }
  EXPECT_EQ(*net.input_blobs()[0]->mutable_cpu_data(), 2);
  *host = 3;
  expect(6, 1);
  set_mode_cpu();
  *host = 4;
  expect(8, 0);
}

TEST_F(Gpu, AWeightCanBeEditedThroughItsDevicePointer) {
  Net net = Net::FromMemory(Input("x", {1, 1}) +
                            Op("InnerProduct", "x", "y", "inner_product_param { num_output: 1 }"));
  Set(*net.input_blobs()[0], {2});
  float* weight = net.layer_by_name("y")->blobs()[0]->mutable_gpu_data();
  for (const float value : {3.0F, 4.0F}) {
    stand_in::RunOnDevice(0, [&] { *weight = value; });
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(2 * value));
  }
}

/// y = x + its weight, for one value.
class Shift final : public Layer {
 public:
  explicit Shift(const Params& /*layer*/) {}

  void SetUp(Bottoms /*bottom*/) override { AddWeight({1}); }
  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }
  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override { FAIL(); }

  void Forward_gpu(Bottoms bottom, Tops top, GpuStream stream) override {
    stand_in::Enqueue(stream, [x = bottom[0]->gpu_data(), w = weight(0).gpu_data(),
                               y = top[0]->mutable_gpu_data()] { *y = *x + *w; });
  }
};

TEST_F(Gpu, APluginRunsOnTheStreamWithoutCopiesEvenInPlace) {
  if (std::ranges::count(LayerTypes(), "Shift") == 0) RegisterLayer<Shift>("Shift");
  const std::string twice = "power_param { scale: 2 }";
  Net net = Net::FromMemory(Input("x", {1}) + Op("Power", "x", "a", twice) + Op("Shift", "a", "a") +
                                Op("Power", "a", "y", twice),
                            {}, {.device = Device::Gpu(1)});
  Set(*net.layer_by_name("a/Shift")->blobs()[0], {100});
  for (const float x : {1.0F, 2.0F, 3.0F}) {
    Set(*net.input_blobs()[0], {x});
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(4 * x + 200));
  }
  EXPECT_EQ(net.report().layers_on_gpu.size(), 3U);
  EXPECT_EQ(net.report().uploads, 2);  // The input, and the weight, which its writer may change.
  EXPECT_EQ(net.report().downloads, 1);
}

/// Takes a device pointer as it is set up, and reads on the host what it wrote through it.
class Early final : public Layer {
 public:
  explicit Early(const Params& /*layer*/) {}

  void SetUp(Bottoms /*bottom*/) override { device_ = own_.mutable_gpu_data(); }
  void Reshape(Bottoms /*bottom*/, Tops top) override { top[0]->Reshape({1}); }
  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override { FAIL(); }

  void Forward_gpu(Bottoms /*bottom*/, Tops top, GpuStream stream) override {
    stand_in::Enqueue(stream, [this] { *device_ = 7; });
    Set(*top[0], Values(own_));
  }

 private:
  Blob own_{Shape{1}};
  float* device_ = nullptr;
};

TEST_F(Gpu, APluginsOwnBlobsGoToItsNetsGpuAndStream) {
  RegisterLayer<Early>("Early", IfTaken::kReplace);
  const int before = counters_.calls[0];
  Net net =
      Net::FromMemory(Input("x", {1}) + Op("Early", "x", "y"), {}, {.device = Device::Gpu(1)});
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(7));
  EXPECT_EQ(counters_.calls[0], before);
}

TEST_F(Gpu, NothingTouchesGpu0UnlessItWasChosen) {
  const int before = counters_.calls[0];
  set_mode_gpu();
  auto net = std::make_unique<Net>(SeededNet(SmallNet()));
  ListGpus();
  set_device(1);
  std::jthread([&] {
    net->input_blobs()[0]->gpu_data();
    Blob({3}).gpu_data();
    ExpectRightAnswer(*net);
    net.reset();
  }).join();
  EXPECT_EQ(counters_.calls[0], before);
  EXPECT_GT(counters_.calls[1], 0);
}

TEST_F(Gpu, ThreadsKeepTheirOwnDevices) {
  const Net source = SeededNet(SmallNet());
  std::latch both_chose(2);
  const auto work = [&](int ordinal) {
    set_device(ordinal);
    both_chose.arrive_and_wait();
    Net clone = source.Clone();
    for (int run = 0; run < 3; ++run) ExpectRightAnswer(clone);
    EXPECT_EQ(clone.report().device, Device::Gpu(ordinal));
  };
  const std::jthread first(work, 0), second(work, 1);
}

TEST_F(Gpu, OnlyItsCallersOwnSettingMovesANetThatHasRunThere) {
  Net net = SeededNet(SmallNet());
  net.Forward();
  std::jthread(set_mode_cpu).join();
  std::jthread([&] {
    EXPECT_EQ(current_device(), Device::Cpu());
    EXPECT_EQ(net.device(), Device::Gpu(0));
    set_device(1);
    ExpectRightAnswer(net);
    EXPECT_EQ(net.report().device, Device::Gpu(1));
  }).join();
}

TEST_F(Gpu, ClonesShareTheWeightsThereAndAllIsFreedInTheEnd) {
  const ScopedEnv no_workspace("STAND_IN_WORKSPACE", "0");
  const std::size_t before = counters_.bytes_in_use;
  {
    Net net = SeededNet(Input("x", {1, 1000}) +
                        Op("InnerProduct", "x", "y", "inner_product_param { num_output: 250 }"));
    Net clone = net.Clone();
    net.Forward();
    clone.Forward();
    EXPECT_THAT(counters_.bytes_in_use - before,
                AllOf(::testing::Gt(1'000'000U), ::testing::Lt(1'100'000U)));
  }
  EXPECT_EQ(counters_.bytes_in_use, before);
}

TEST_F(Gpu, RunningOutOfMemoryGivesTheFiguresAndLeavesSmallerShapesUsable) {
  // From a limit that the first allocation exceeds to one that only the last does.
  for (int megabytes = 1; megabytes < 10; ++megabytes) {
    const ScopedEnv small("STAND_IN_MEMORY", std::to_string(megabytes * 1'000'000));
    Net net = SeededNet(SmallNet());
    net.input_blobs()[0]->Reshape(1000, 8, 10, 10);
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
                ContainsRegex("GPU 0 .* is out of memory: another 3.. MB are needed, and [0-9.]+ "
                              "of its [1-9] MB are free"));
    net.input_blobs()[0]->Reshape(2, 8, 10, 10);
    ExpectRightAnswer(net);
  }
}

TEST_F(Gpu, AShapeThatFittedBeforeMemoryRanOutFitsAfterwards) {
  const ScopedEnv small("STAND_IN_MEMORY", "10000000");
  Net net = Net::FromMemory(Input("x", {1}) + Op("ReLU", "x", "y"));
  for (const int count : {500'000, 1'200'000, 500'000}) {
    net.input_blobs()[0]->Reshape({count});
    EXPECT_EQ(ErrorOf([&] { net.Forward(); }).find("out of memory") != std::string::npos,
              count > 500'000);
  }
}

TEST_F(Gpu, AFailureOnTheStreamIsThrownByThatForward) {
  Net net = SeededNet(SmallNet());
  net.Forward();
  {
    const ScopedEnv injected("STAND_IN_FAULT", "stream_fails");
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("failed on the GPU"));
  }
  ExpectRightAnswer(net);
}

/// The stand-in does not wait as it frees memory, and work that is still queued then faults.
TEST_F(Gpu, TheArenaIsNotFreedUnderWorkThatIsQueued) {
  const std::string text = Input("x", {1, 4, 3, 3}) + Op("ReLU", "x", "a") +
                           Op("ArgMax", "a", "b", "argmax_param { axis: 1 }") +
                           Conv("b", "y", 64, 1);
  Net net = SeededNet(text);
  ExpectRightAnswer(net, text);
}

TEST_F(Gpu, AForkedChildIsToldWhyItCannotUseOne) {
  Net net = SeededNet(SmallNet());
  net.Forward();
  const auto in_child = [&] {
    for (const std::function<void()>& use : std::vector<std::function<void()>>{
             [&] { net.Forward(); }, [&] { net.output_blobs()[0]->cpu_data(); },
             [&] { net.Clone().Forward(); }, set_mode_gpu, ListGpus}) {
      if (ErrorOf(use).find("forked after CUDA had started") == std::string::npos) std::_Exit(1);
    }
    SeededNet(SmallNet(), {.device = Device::Cpu()}).Forward();
    std::_Exit(0);
  };
  EXPECT_EXIT(in_child(), ::testing::ExitedWithCode(0), "");
  ExpectRightAnswer(net);
}

TEST_F(Gpu, TheStandInFaultsOnHostAccess) {
  const Blob blob({1});
  const volatile float* device = blob.gpu_data();
  EXPECT_DEATH(std::ignore = +*device, "");
}

}  // namespace
}  // namespace infer::test
