// One spelling with two meanings, and fields that are accepted but not acted on.

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::IsEmpty;

Floats Result(Net& net, const Floats& x) {
  Set(*net.input_blobs()[0], x);
  return Values(*net.Forward()[0]);
}

/// The pooling keeps each pixel in the middle of its window, and adds a border of one.
std::string Cropped(std::string_view fields = "") {
  return Input("x", {1, 1, 1, 3}) +
         Op("Pooling", "x", "wide", "pooling_param { kernel_size: 3 pad: 2 }") +
         Op("Crop", "wide x", "y", fields);
}

TEST(Fork, IsWarnedOfWhereNothingDecides) {
  Net net = NewNet(Cropped());
  EXPECT_THAT(net.warnings(), ElementsAre(AllOf(HasSubstr(R"(layer "y" (Crop): in s9xie/hed)"),
                                                HasSubstr("-fork hed"))));
  EXPECT_EQ(net.Clone().warnings(), net.warnings());
  EXPECT_EQ(net.fork(), "bvlc");
  EXPECT_THAT(Result(net, {1, 2, 3}), ElementsAre(1, 2, 3));
}

TEST(Fork, IsTakenByItsNameOrItsRepository) {
  for (const char* name : {"hed", "HED", "s9xie/hed", "s9xie"}) {
    Net net = NewNet(Cropped(), {.fork = name}).Clone();
    EXPECT_THAT(Result(net, {1, 2, 3}), ElementsAre(2, 3, 3));
    EXPECT_THAT(net.warnings(), IsEmpty());
    EXPECT_EQ(net.fork(), "hed");
  }
  EXPECT_THAT(ErrorOf([] { NewNet(Cropped(), {.fork = "head"}); }),
              HasSubstr("the forks are bvlc, hed, dgd"));
}

TEST(Fork, ComesFromTheEnvironmentUnlessItIsGiven) {
  {
    const ScopedEnv fork("INFER_FORK", "hed");
    EXPECT_EQ(NewNet(Cropped()).fork(), "hed");
    EXPECT_EQ(NewNet(Cropped(), {.fork = "bvlc"}).fork(), "bvlc");
  }
  const ScopedEnv fork("INFER_FORK", "head");
  EXPECT_THAT(ErrorOfLoading(Cropped()), HasSubstr(R"(INFER_FORK: unknown fork "head")"));
}

TEST(Fork, IsNotMentionedWhereItMakesNoDifference) {
  EXPECT_THAT(NewNet(Cropped(), {.fork = "bvlc"}).warnings(), IsEmpty());
  EXPECT_THAT(NewNet(Cropped("crop_param { offset: 0 }")).warnings(), IsEmpty());
  EXPECT_THAT(
      NewNet(Input("x", {1, 1, 2, 2}) + Op("ReLU", "x", "a") + Op("Crop", "a x", "y")).warnings(),
      IsEmpty());
}

TEST(Fork, IsSettledByTheShapes) {
  const std::string pooled = Input("x", {1, 1, 3, 3}) +
                             Op("Pooling", "x", "p", "pooling_param { kernel_size: 2 stride: 1 }");
  EXPECT_THAT(NewNet(pooled).warnings(), ElementsAre(HasSubstr("add -fork darknet2caffe")));
  EXPECT_THAT(NewNet(pooled + Input("z", {1, 1, 2, 2}) + Op("Concat", "p z", "y")).warnings(),
              IsEmpty());
  const std::string darknet = pooled + Op("Concat", "p x", "y");
  EXPECT_THAT(NewNet(darknet).warnings(),
              ElementsAre(HasSubstr("since only that fits the shapes")));
  EXPECT_THAT(ErrorOf([&] { NewNet(darknet, {.fork = "bvlc"}); }),
              HasSubstr("may differ only on axis 1"));

  const auto detector = [](std::string_view priors, int boxes) {
    return Input("x", {1, 1, 1, 1}) + Input("offsets", {1, 4 * boxes}) +
           Input("scores", {1, 2 * boxes}) +
           Op("PriorBox", "x x", "priors", fmt::format("prior_box_param {{ {} }}", priors)) +
           Op("DetectionOutput", "offsets scores priors", "y",
              "detection_output_param { num_classes: 2 }");
  };
  EXPECT_EQ(NewNet(detector("min_size: [32, 64, 128]", 21)).fork(), "faceboxes");
  EXPECT_THAT(NewNet(detector("min_size: [32, 64, 128]", 3)).warnings(), IsEmpty());
  EXPECT_EQ(NewNet(detector("min_size: 30 aspect_ratio: 2", 6)).fork(), "textboxes");
  EXPECT_THAT(ErrorOfLoading(detector("min_size: 30 offset: 0.5", 2)),
              HasSubstr("for each of 1 prior boxes"));
}

TEST(Fork, IsSettledByTheWeights) {
  const std::string text = Input("x", {1, 2}) + Op("Bias", "x", "a") + Op("Normalize", "a", "y");
  const std::string bias = StoredLayer("a", {BlobProto({2}, {1, 1})});
  Net weightless = Net::FromMemory(text, Bytes(bias));
  EXPECT_THAT(weightless.warnings(),
              ElementsAre(AllOf(HasSubstr("-fork caffe-windows"),
                                HasSubstr("since only that fits the weights"))));
  EXPECT_THAT(Result(weightless, {2, 3}), Near({0.6F, 0.8F}));

  Net ssd = Net::FromMemory(text, Bytes(bias + StoredLayer("y", {BlobProto({1}, {10})})));
  EXPECT_THAT(ssd.warnings(), IsEmpty());
  EXPECT_THAT(Result(ssd, {2, 3}), Near({6, 8}));
  EXPECT_THAT(NewNet(text).warnings(), ElementsAre(HasSubstr("add -fork caffe-windows")));
}

TEST(Fork, IsCysusIfTheNetHasRichness) {
  const std::string text =
      "richness: 1000\n" + Input("x", {1, 1}) + Op("BN", "x", "y", "bn_param { eps: 0 }");
  const std::string one = BlobProto({1, 1}, {1}), zero = BlobProto({1, 1}, {0});
  const std::string weights = StoredLayer("y", {one, zero, zero, BlobProto({1, 1}, {4})});
  Net net = Net::FromMemory(text, Bytes(weights));
  EXPECT_THAT(net.warnings(), ElementsAre(HasSubstr("inverse standard deviation")));
  EXPECT_THAT(Result(net, {6}), ElementsAre(24));
  Net pspnet = Net::FromMemory(text, Bytes(weights), {.fork = "bvlc"});
  EXPECT_THAT(Result(pspnet, {6}), ElementsAre(3));
}

TEST(Quantisation, IsIgnoredWithAWarning) {
  const std::string x = Input("x", {1});
  for (const std::string& text :
       {x + Op("ReLU", "x", "y", "quantization_param { bw_layer_in: 8 scale_in: 0.5 }"),
        "quantize: true\n" + x + Op("ReLU", "x", "y")}) {
    Net net = NewNet(text);
    EXPECT_THAT(net.warnings(), ElementsAre(HasSubstr("runs in floats")));
    EXPECT_THAT(Result(net, {0.123F}), ElementsAre(0.123F));
  }
  EXPECT_THAT(NewNet("quantize: false\n" + x).warnings(), IsEmpty());
}

TEST(Filler, MayHaveAForksFieldsOnlyIfItIsRandom) {
  const auto net = [](std::string_view filler) {
    return Input("x", {1, 1}) +
           Op("PReLU", "x", "y", fmt::format("prelu_param {{ filler {{ {} }} }}", filler));
  };
  EXPECT_NO_THROW(NewNet(net(R"(type: "msra" alpha: 0.25)")));
  EXPECT_THAT(ErrorOfLoading(net(R"(type: "constant" valu: 1)")),
              HasSubstr(R"(did you mean "value"?)"));
}

}  // namespace
}  // namespace infer::test
