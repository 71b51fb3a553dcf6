// What a Caffe program can observe stays true, however the plan runs the net.

#include <algorithm>

#include "src/net/engine.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

const std::string kNet = Input("x", {1, 4, 6, 6}) + Conv("x", "conv", 8, 1) +
                         Op("BatchNorm", "conv", "norm") + Op("ReLU", "norm", "norm") +
                         Conv("norm", "y", 3, 1);

/// The same net twice. Whatever is done to both, they must look the same.
class Invisible : public ::testing::Test {
 protected:
  void Both(const std::function<void(Net&)>& action) {
    action(fast_);
    action(plain_);
  }

  void Forward() { Both(&Net::Forward); }

  void ExpectSame(std::string_view blob) {
    EXPECT_EQ(fast_.blob_by_name(blob)->shape(), plain_.blob_by_name(blob)->shape());
    EXPECT_THAT(Values(fast_, blob), Near(Values(plain_, blob))) << blob;
  }

  static Blob& Weight(const Net& net, std::string_view layer) {
    return *net.layer_by_name(layer)->blobs()[0];
  }

  Net fast_ = SeededNet(kNet);
  Net plain_ = SeededNet(kNet, kPlain);
};

TEST_F(Invisible, BlobsAndTheirPointersStayUntilTheyGrow) {
  Blob* input = fast_.input_blobs()[0];
  const float* in = input->mutable_cpu_data();
  const Blob* output = fast_.output_blobs()[0];
  const float* out = output->cpu_data();
  for (const int side : {6, 3, 6}) {
    input->Reshape(1, 4, side, side);
    EXPECT_EQ(fast_.Forward()[0], output);
    EXPECT_EQ(input->cpu_data(), in);
    EXPECT_EQ(output->cpu_data(), out);
  }
  const Net moved = std::move(fast_);
  EXPECT_EQ(moved.blob_by_name("y"), output);
}

TEST_F(Invisible, PointersTakenOnceFeedAndShowEveryForward) {
  const std::span in = fast_.input_blobs()[0]->mutable_cpu_span();
  const std::span inner = fast_.blob_by_name("conv")->cpu_span();
  const std::span out = fast_.output_blobs()[0]->cpu_span();
  for (const unsigned picture : {5, 6}) {
    SeedInputs(plain_, picture);
    std::ranges::copy(Values(plain_, "x"), in.begin());
    Forward();
    EXPECT_THAT(Floats(inner.begin(), inner.end()), Near(Values(plain_, "conv")));
    EXPECT_THAT(Floats(out.begin(), out.end()), Near(Values(plain_, "y")));
  }
}

TEST_F(Invisible, AReshapedInputIsNoticedAndReshapingBackGivesTheSameBits) {
  std::vector<Floats> results;
  for (const int batch : {2, 1, 2}) {
    Both([&](Net& net) {
      net.input_blobs()[0]->Reshape(batch, 4, 5, 7);
      SeedInputs(net, 1);
    });
    Forward();
    ExpectSame("y");
    results.push_back(Values(fast_, "y"));
  }
  EXPECT_EQ(results[0], results[2]);
}

TEST_F(Invisible, ShapesComeFirstAndReadingThemIsFree) {
  fast_.input_blobs()[0]->Reshape(2, 4, 3, 5);
  fast_.Reshape();
  EXPECT_THAT(fast_.blob_by_name("conv")->shape(), ElementsAre(2, 8, 3, 5));
  EXPECT_EQ(Methods(fast_).size(), 2U);
  EXPECT_EQ(Values(fast_, "conv"), Floats(240));
  EXPECT_EQ(Methods(fast_).size(), 3U);
}

TEST_F(Invisible, AnInnerBlobIsThatOfTheLastForwardWhateverChangedSince) {
  Forward();
  Both([](Net& net) {
    net.input_blobs()[0]->Reshape(3, 4, 9, 9);
    SeedInputs(net, 9);
    std::ranges::fill(Weight(net, "conv").mutable_cpu_span(), 1.0F);
    std::ranges::fill(Weight(net, "norm").mutable_cpu_span(), 2.0F);
    net.output_blobs()[0]->mutable_cpu_data()[0] = 42;
    net.set_threads(3);
  });
  for (const char* blob : {"norm", "conv", "y"}) ExpectSame(blob);
  Forward();
  for (const char* blob : {"norm", "conv", "y"}) ExpectSame(blob);
}

TEST_F(Invisible, AnInnerBlobKeepsItsFirstValuesWhenItShrinks) {
  Forward();
  Both([](Net& net) {
    net.input_blobs()[0]->Reshape(1, 4, 2, 2);
    net.Reshape();
  });
  ExpectSame("conv");
}

TEST_F(Invisible, AnInnerBlobSurvivesLoadingOtherWeights) {
  Forward();
  const std::string file =
      StoredLayer("conv", {BlobProto({8, 4, 1, 1}, Ramp(32)), BlobProto({8}, Ramp(8))});
  Both([&](Net& net) { net.CopyTrainedLayersFrom(Bytes(file)); });
  ExpectSame("conv");
  Forward();
  ExpectSame("y");
}

TEST_F(Invisible, WeightsStayUnfoldedAndEditsThroughAnOldPointerCount) {
  Forward();
  for (const char* layer : {"conv", "norm"}) {
    EXPECT_EQ(Values(Weight(fast_, layer)), Values(Weight(plain_, layer)));
    const float* read = Weight(fast_, layer).cpu_data();
    float* fast = Weight(fast_, layer).mutable_cpu_data();
    float* plain = Weight(plain_, layer).mutable_cpu_data();
    EXPECT_EQ(fast, read);
    for (const float value : {3.0F, -4.0F}) {
      const Floats before = Values(fast_, "y");
      fast[1] = plain[1] = value;
      Forward();
      ExpectSame("y");
      EXPECT_NE(Values(fast_, "y"), before);
    }
  }
}

TEST_F(Invisible, PartialRunsStopBeforeInPlaceLayersAndResumeFromWrittenBlobs) {
  Forward();
  Both([](Net& net) { net.ForwardFromTo(2, 2); });  // Its bottom was fused away.
  ExpectSame("norm");
  EXPECT_LT(std::ranges::min(Values(fast_, "norm")), 0);
  Both([](Net& net) {
    Set(*net.blob_by_name("conv"), Ramp(288, -100));
    net.ForwardFromTo(2, 4);
  });
  ExpectSame("y");
  Forward();
  ExpectSame("norm");
  EXPECT_THAT(ErrorOf([&] { fast_.ForwardFromTo(2, 5); }), HasSubstr("has layers 0 to 4"));
}

TEST_F(Invisible, AFailedForwardLeavesTheNetUsable) {
  fast_.input_blobs()[0]->Reshape(1, 5, 2, 2);
  EXPECT_THAT(ErrorOf([&] { fast_.Forward(); }),
              HasSubstr(R"(layer "conv" (Convolution): the input has 5 channels)"));
  fast_.input_blobs()[0]->Reshape(1, 4, 6, 6);
  Forward();
  ExpectSame("y");
}

TEST_F(Invisible, AnEmptyBatchGivesEmptyResults) {
  Forward();
  Both([](Net& net) { net.input_blobs()[0]->Reshape(0, 4, 6, 6); });
  EXPECT_THAT(fast_.Forward()[0]->shape(), ElementsAre(0, 3, 6, 6));
  EXPECT_EQ(Values(fast_, "conv"), Floats());
}

TEST(Net, NeverOverwritesAnInput) {
  for (const bool reference : {false, true}) {
    Net net = Net::FromMemory(Input("x", {1, 2}) + Input("unwritten", {1, 2}) +
                                  Op("Power", "x", "x", "power_param { shift: 1 }") +
                                  Op("Flatten", "unwritten", "flat") +
                                  Op("Sigmoid", "flat", "flat") + Op("Eltwise", "x flat", "y"),
                              {}, reference ? kPlain : NetOptions{});
    Set(*net.blob_by_name("x"), {1, 2});
    for (int run = 0; run < 2; ++run) EXPECT_THAT(Values(*net.Forward()[0]), Near({2.5, 3.5}));
    EXPECT_THAT(Values(net, "x"), ElementsAre(1, 2));
    EXPECT_THAT(Values(net, "unwritten"), ElementsAre(0, 0));
  }
}

TEST(Net, OrdersAndNamesThingsAsCaffeDoes) {
  const Net net = Net::FromMemory(Input("x", {1}) + Op("TanH", "x", "t") + Op("ReLU", "t", "t") +
                                  Op("ReLU", "t", "z") + Op("ReLU", "t", "a"));
  EXPECT_THAT(net.output_names(), ElementsAre("a", "z"));
  EXPECT_THAT(net.blob_names(),
              ElementsAre("x", "t", "t_t/ReLU_0_split_0", "t_t/ReLU_0_split_1", "z", "a"));
  EXPECT_EQ(net.layers()[3]->name(), "t_t/ReLU_0_split");
  EXPECT_FALSE(net.has_blob("q"));
  EXPECT_EQ(ErrorOf([&] { net.layer_by_name("t/relu"); }),
            R"(<prototxt> has no layer "t/relu"; did you mean "t/ReLU"?)");
}

TEST(Net, APartialRunMayStartAfterASplit) {
  Net net = Net::FromMemory(Input("x", {1}) + Op("TanH", "x", "t") + Op("ReLU", "t", "a") +
                            Op("ReLU", "t", "b"));
  net.Forward();
  Set(*net.blob_by_name("t"), {7});
  net.ForwardFromTo(4, 4);
  EXPECT_THAT(Values(net, "b"), ElementsAre(7));
}

TEST(Net, AnAliasIsItsBottomsMemory) {
  Net net = Net::FromMemory(Input("x", {1, 1, 2}) + Op("TanH", "x", "a") + Op("Flatten", "a", "f") +
                            Op("ReLU", "f", "f") + Op("Power", "f", "y"));
  net.Forward();
  EXPECT_EQ(net.blob_by_name("f")->cpu_data(), net.blob_by_name("a")->cpu_data());
  Set(*net.blob_by_name("a"), {-5, 5});
  net.ForwardFromTo(3, 4);
  EXPECT_THAT(Values(net, "y"), ElementsAre(0, 5));
}

TEST(Net, OneLayerAtATimeGivesWhatAWholeForwardGives) {
  const std::string text = Input("x", {1, 2, 3, 3}) + Op("Flatten", "x", "f") +
                           Op("ReLU", "f", "f") +
                           Op("Power", "f", "a", "power_param { shift: -1 }") +
                           Op("TanH", "a", "b") + Op("Eltwise", "a b", "y");
  Net whole = SeededNet(text);
  Net stepped = SeededNet(text);
  stepped.Forward();
  for (Net* net : {&whole, &stepped}) SeedInputs(*net, 7);
  whole.Forward();
  for (int i = 0; i < std::ssize(stepped.layers()); ++i) stepped.ForwardFromTo(i, i);
  EXPECT_THAT(Values(stepped, "y"), Near(Values(whole, "y")));
}

TEST(Net, ALossWeightCountsAsAReaderAsInCaffe) {
  const Net net = Net::FromMemory(Input("x", {1}) + Op("TanH", "x", "t", "loss_weight: 1") +
                                  Op("ReLU", "t", "y"));
  EXPECT_THAT(net.output_names(), ElementsAre("t_t_0_split_0", "y"));
}

TEST(Net, PacksWeightsOnceForAWholeImagePyramid) {
  // Each method packs for itself. With this many outputs, the method does not depend on the size.
  const std::string layers = Input("x", {1, 4, 6, 6}) + Conv("x", "y", 16, 1);
  Net net = SeededNet(layers);
  net.Forward();
  plan::Constant& weights =
      *internal::EngineOf(net).weights.constant(*net.layer_by_name("y")->blobs()[0]);
  // With its source gone, a weight that was packed again would be wrong.
  const Floats zeros(64);
  weights.Relocate({std::shared_ptr<void>(), zeros.data()});
  Net plain = SeededNet(layers, kPlain);
  for (int side = 40; side > 0; --side) {
    for (Net* each : {&net, &plain}) {
      each->input_blobs()[0]->Reshape(1, 4, side, side);
      SeedInputs(*each, 1);
      each->Forward();
    }
    ASSERT_THAT(Values(net, "y"), Near(Values(plain, "y")));
  }
}

TEST(Net, LeavesTheCallersFloatingPointModeAlone) {
  SeededNet(kNet).Forward();
  const volatile float denormal = 1e-40F;
  EXPECT_GT(denormal * 2, 0);
}

}  // namespace
}  // namespace infer::test
