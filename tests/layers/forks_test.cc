// The forks' layers, other than those for detection.

#include <algorithm>

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

std::string OneLayer(const Shape& input, std::string_view type, std::string_view fields = "") {
  return Input("x", input) + Op(type, "x", "y", fields);
}

TEST(Relu6, StopsAtSix) { ExpectGives({OneLayer({3}, "ReLU6"), {{-1, 2, 7}}, {}, {3}, {0, 2, 6}}); }

TEST(Axpy, ScalesEachPlaneAndAdds) {
  ExpectGives({Input("a", {2, 1, 1, 1}) + Input("x", {2, 1, 1, 2}) + Op("Axpy", "a x x", "y"),
               {{10, 100}, Ramp(4, 1)},
               {},
               {2, 1, 1, 2},
               {11, 22, 303, 404}});
}

TEST(Bn, IsSegNetsOrPspNetsByItsFields) {
  ExpectGives({OneLayer({1, 2}, "BN", "bn_param { bn_mode: INFERENCE }"),
               {{1, 2}},
               {{10, 100}, {1, 2}},
               {1, 2},
               {11, 202}});
  ExpectGives({OneLayer({2, 1}, "BN"), {{1, 5}}, {{10}, {1}}, {2, 1}, {-9, 11}});
  ExpectGives({OneLayer({1, 1}, "BN", "bn_param { frozen: true eps: 1 }"),
               {{7}},
               {{10}, {1}, {3}, {3}},
               {1, 1},
               {21}});
}

TEST(BatchNorm, ReadsNvcaffesBlobsInEitherOrder) {
  const std::string mean = BlobProto({2}, {1, 2}), variance = BlobProto({2}, {3, 8}),
                    factor = BlobProto({1}, {50});
  const std::string scale = BlobProto({2}, {10, 100}), bias = BlobProto({2}, {1, 2});
  for (const std::string& file : {StoredLayer("y", {mean, variance, factor, scale, bias}),
                                  StoredLayer("y", {scale, bias, mean, variance, factor})}) {
    Net net = Net::FromMemory(
        OneLayer({1, 2}, "BatchNorm", "batch_norm_param { scale_bias: true eps: 1 }"), Bytes(file));
    Set(*net.input_blobs()[0], {5, 5});
    EXPECT_THAT(Values(*net.Forward()[0]), Near({21, 102}));
    EXPECT_THAT(ErrorOf([&] { Net::FromMemory(OneLayer({1, 2}, "BatchNorm"), Bytes(file)); }),
                HasSubstr("NVCaffe"));
  }
}

TEST(Convolution, HasTheForksDepthwiseNames) {
  for (const auto& [type, fields] : {std::pair{"ConvolutionDepthwise", ""},
                                     {"DepthwiseConvolution", "num_output: 2 group: 2"}}) {
    ExpectGives({OneLayer({1, 2, 1, 1}, type,
                          fmt::format("convolution_param {{ kernel_size: 1 {} }}", fields)),
                 {{1, 2}},
                 {{10, 100}},
                 {1, 2, 1, 1},
                 {10, 200}});
  }
}

TEST(Dropout, GoesOnSamplingForBayesianSegNet) {
  Net net = Net::FromMemory(OneLayer(
      {10000}, "Dropout", "dropout_param { dropout_ratio: 0.75 sample_weights_test: true }"));
  Set(*net.input_blobs()[0], Floats(10000, 1));
  const Floats first = Values(*net.Forward()[0]);
  EXPECT_EQ(std::ranges::count(first, 0) + std::ranges::count(first, 4), 10000);
  EXPECT_NEAR(std::ranges::count(first, 0), 7500, 400);  // Nine standard deviations.
  EXPECT_NE(Values(*net.Forward()[0]), first);
}

TEST(Interp, KeepsTheCornersInPlace) {
  ExpectGives({OneLayer({1, 1, 2, 2}, "Interp", "interp_param { zoom_factor: 2 }"),
               {{0, 2, 20, 22}},
               {},
               {1, 1, 3, 3},
               {0, 1, 2, 10, 11, 12, 20, 21, 22}});
  ExpectGives({OneLayer({1, 1, 1, 5}, "Interp", "interp_param { shrink_factor: 2 }"),
               {Ramp(5)},
               {},
               {1, 1, 1, 3},
               {0, 2, 4}});
  ExpectGives({OneLayer({1, 1, 2, 3}, "Interp", "interp_param { height: 1 width: 3 pad_beg: -1 }"),
               {Ramp(6)},
               {},
               {1, 1, 1, 3},
               {4, 4.5, 5}});
  EXPECT_THAT(ErrorOfLoading(OneLayer({1, 1, 2, 2}, "Interp")),
              HasSubstr("a factor, or a second bottom"));
}

TEST(Normalize, TakesTheLengthOfAPixelOrOfAPicture) {
  ExpectGives({OneLayer({1, 2, 1, 2}, "Normalize",
                        "norm_param { across_spatial: false channel_shared: false }"),
               {{3, 0, 4, 2}},
               {{10, 100}},
               {1, 2, 1, 2},
               {6, 0, 80, 100}});
  ExpectGives(
      {OneLayer({1, 2, 1, 2}, "Normalize"), {{1, 1, 1, -1}}, {{10}}, {1, 2, 1, 2}, {5, 5, 5, -5}});
}

TEST(Permute, PutsTheListedAxesFirst) {
  ExpectGives({OneLayer({1, 2, 3}, "Permute", "permute_param { order: 2 }"),
               {Ramp(6)},
               {},
               {3, 1, 2},
               {0, 3, 1, 4, 2, 5}});
  EXPECT_THAT(ErrorOfLoading(OneLayer({1, 2}, "Permute", "permute_param { order: [1, 1] }")),
              HasSubstr("another of the axes"));
}

TEST(Upsample, RepeatsPixelsOrFollowsAMask) {
  ExpectGives(
      {OneLayer({1, 1, 1, 2}, "Upsample"), {{1, 2}}, {}, {1, 1, 2, 4}, {1, 1, 2, 2, 1, 1, 2, 2}});
  const std::string unpool =
      Input("x", {1, 1, 1, 1}) + Input("mask", {1, 1, 1, 1}) + Op("Upsample", "x mask", "y");
  ExpectGives({unpool, {{7}, {2}}, {}, {1, 1, 2, 2}, {0, 0, 7, 0}});
  Net net = Net::FromMemory(unpool);
  Set(*net.blob_by_name("mask"), {4});
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("points at pixel 4 of 4"));
}

TEST(FastPath, TheForksLayers) {
  const auto methods = CheckRandomNets(100, [](Dice& dice) {
    const Shape input = {dice.Between(1, 3), dice.Channels(), dice.Between(2, 7),
                         dice.Between(2, 9)};
    Shape order = {0, 1, 2, 3};
    for (int i = 3; i > 0; --i) std::swap(order[i], order[dice.Between(0, i)]);
    const Shape f = {dice.Between(1, 12), dice.Between(1, 12), dice.Between(0, 1),
                     dice.Between(0, 1), dice.Between(0, 3)};
    return Input("x", input) + Input("like", {1, 1, input[2] - 1, input[3] - 1}) +
           Op("Concat", "x x", "wide") + Op("Slice", "wide", "a b") +
           Op("Permute", "a", "p",
              fmt::format("permute_param {{ order: [{}, {}, {}, {}] }}", order[0], order[1],
                          order[2], order[3])) +
           Op("Interp", "b", "i",
              fmt::format("interp_param {{ height: {} width: {} }}", f[0], f[1])) +
           Op("Normalize", "b", "n",
              fmt::format("norm_param {{ across_spatial: {} channel_shared: {} }}", f[2], f[3])) +
           Op("Crop", "b like", "c",
              fmt::format("crop_param {{ axis: {} offset: {} }}", f[4], f[4] / 2)) +
           Op("Upsample", "b", "u");
  });
  EXPECT_FALSE(methods.contains("plain"));
}

TEST(Permute, ToChannelsLastCostsNothingInThePlan) {
  const Net net = SeededNet(Input("x", {2, 4, 5, 5}) + Conv("x", "a", 6, 1) +
                            Op("Permute", "a", "b", "permute_param { order: [0, 2, 3, 1] }") +
                            Op("Flatten", "b", "y"));
  EXPECT_EQ(Methods(net).size(), 1U);
}

}  // namespace
}  // namespace infer::test
