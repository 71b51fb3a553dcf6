// The forks' layers that move or pool values, on examples that were worked out by hand.

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

std::string One(const Shape& input, std::string_view type, std::string_view fields = "") {
  return Input("x", input) + Op(type, "x", "y", fields);
}

TEST(Transpose, TakesItsOrderFromDim) {
  ExpectGives({One({2, 3}, "Transpose", "transpose_param { dim: [1, 0] }"),
               {Ramp(6)},
               {},
               {3, 2},
               {0, 3, 1, 4, 2, 5}});
  EXPECT_THAT(ErrorOfLoading(One({2, 3}, "Transpose")), HasSubstr(R"("dim" is required)"));
}

TEST(Reorg, IsDarknetsShuffleOrDepthToSpace) {
  ExpectGives({One({1, 4, 2, 2}, "Reorg", "reorg_param { stride: 2 }"),
               {Ramp(16)},
               {},
               {1, 16, 1, 1},
               {0, 2, 8, 10, 1, 3, 9, 11, 4, 6, 12, 14, 5, 7, 13, 15}});
  ExpectGives({One({1, 4, 1, 2}, "Reorg", "reorg_param { stride: 2 reverse: true }"),
               {Ramp(8)},
               {},
               {1, 1, 2, 4},
               {0, 2, 1, 3, 4, 6, 5, 7}});
  EXPECT_THAT(ErrorOfLoading(One({1, 4, 3, 2}, "Reorg", "reorg_param { stride: 2 }")),
              HasSubstr("has to divide the height"));
}

TEST(Flip, MirrorsTheWidthUnlessToldOtherwise) {
  const auto expect = [](std::string_view fields, const Floats& y) {
    ExpectGives({One({1, 1, 2, 3}, "Flip", fields), {Ramp(6)}, {}, {1, 1, 2, 3}, y});
  };
  expect("", {2, 1, 0, 5, 4, 3});
  expect("flip_param { flip_height: true }", {5, 4, 3, 2, 1, 0});
  expect("flip_param { flip_width: false }", Ramp(6));
}

TEST(Reverse, MirrorsAnyAxis) {
  ExpectGives({One({3, 2}, "Reverse"), {Ramp(6)}, {}, {3, 2}, {4, 5, 2, 3, 0, 1}});
  for (int axis = 0; axis < 4; ++axis) {
    ExpectPlanMatchesPlain(
        Input("x", {2, 3, 4, 5}) + Conv("x", "a", 9, 1) +
        Op("Reverse", "a", "b", fmt::format("reverse_param {{ axis: {} }}", axis)) +
        Conv("b", "y", 3, 1));
  }
}

TEST(Unpooling, PutsMaximaBack) {
  const auto net = [](std::string_view fields) {
    return Input("x", {1, 1, 2, 3}) +
           Op("Pooling", "x", "p mask", "pooling_param { kernel_size: 2 stride: 2 }") +
           Op("UNPOOLING", "p mask", "y", fmt::format("unpooling_param {{ {} }}", fields));
  };
  ExpectGives({net("kernel_size: 2 unpool_h: 2 unpool_w: 3"),
               {{1, 2, 9, 7, 3, 4}},
               {},
               {1, 1, 2, 3},
               {0, 0, 9, 7, 0, 0}});
  EXPECT_THAT(ErrorOfLoading(net("unpool: AVE unpool_size: 2")), HasSubstr("only MAX"));
}

/// "up" is "x" again, with a border of one pixel.
std::string Enlarged(std::string_view fields = "kernel_size: 3") {
  return Input("x", {1, 1, 2, 2}) +
         Op("Deconvolution", "x", "up",
            fmt::format(
                R"(param {{ lr_mult: 0 }} convolution_param {{ num_output: 1 {} bias_term: false
                           weight_filler {{ value: 1 }} }})",
                fields));
}

TEST(AutoCrop, AlignsItsBottoms) {
  for (const char* type : {"AutoCrop", "CROP"})
    ExpectGives(
        {Enlarged() + Op(type, "up x", "y"), {{1, 2, 3, 4}}, {}, {1, 1, 2, 2}, {10, 10, 10, 10}});
  // A second crop knows what the first has taken off.
  ExpectGives({Enlarged() +
                   Op("CropCenter", "up", "rows", "crop_center_param { crop_size: [0, 0, 1, 0] }") +
                   Op("AutoCrop", "rows x", "y"),
               {{1, 2, 3, 4}},
               {},
               {1, 1, 2, 2},
               {10, 10, 10, 10}});
}

TEST(AutoCrop, SaysWhyItsBottomsCannotBeAligned) {
  const auto error = [](const std::string& before, std::string_view bottoms) {
    return ErrorOfLoading(before + Op("AutoCrop", bottoms, "y"));
  };
  EXPECT_THAT(error(Enlarged("kernel_size: 4 stride: 2"), "up x"),
              HasSubstr("scales differ by a factor of 2"));
  EXPECT_THAT(error(Enlarged("kernel_size: 2"), "up x"), HasSubstr("an offset of 0.5"));
  EXPECT_THAT(error(Enlarged() + Input("z", {1, 1, 1, 1}), "up z"),
              HasSubstr("do not come from one blob"));
}

TEST(CropCenter, RefusesMarginsThatDoNotFit) {
  EXPECT_THAT(ErrorOfLoading(One({1, 4}, "CropCenter", "crop_center_param { crop_size: [0, 2] }")),
              HasSubstr("leaves nothing of axis 1"));
  EXPECT_THAT(ErrorOfLoading(One({1, 4}, "CropCenter", "crop_center_param { crop_size: 1 }")),
              HasSubstr("one for each axis"));
}

TEST(Pooling, TakesThreeSpatialAxes) {
  const auto expect = [](std::string_view type, std::string_view fields, const Shape& out,
                         const Floats& y) {
    ExpectGives({One({1, 1, 3, 1, 2}, type, fields), {{1, 2, 3, 4, 5, 9}}, {}, out, y});
  };
  expect("Pooling", "pooling_param { kernel_size: [2, 1, 2] stride: [2, 1, 1] }", {1, 1, 2, 1, 1},
         {4, 9});
  expect("Pooling", "pooling_param { pool: AVE global_pooling: true }", {1, 1, 1, 1, 1}, {4});
  expect("Pooling3D",
         "pooling3d_param { pool: AVE kernel_size: 1 kernel_depth: 2 temporal_stride: 2 }",
         {1, 1, 2, 1, 2}, {2, 3, 5, 9});
  EXPECT_THAT(
      ErrorOfLoading(One({1, 1, 4, 4}, "Pooling", "pooling_param { kernel_size: [2, 2, 2] }")),
      HasSubstr("must have 5 axes"));
}

TEST(Convolution3d, SlidesThroughTime) {
  ExpectGives(
      {One({1, 1, 3, 1, 1}, "Convolution3D",
           "convolution3d_param { num_output: 1 kernel_size: 1 kernel_depth: 2 temporal_pad: 1 }"),
       {{1, 2, 3}},
       {{10, 100}, {5}},
       {1, 1, 4, 1, 1},
       {105, 215, 325, 35}});
}

TEST(Volumes, AreConvolvedAndPooledInThePlan) {
  const std::set<std::string> methods = CheckRandomNets(24, [](Dice& dice) {
    const auto three = [&](int low, int high) {
      const Shape values = {dice.Between(low, high), dice.Between(low, high),
                            dice.Between(low, high)};
      return fmt::format("[{}, {}, {}]", values[0], values[1], values[2]);
    };
    const int groups = dice.Between(1, 2);
    const Shape in = {dice.Between(1, 2), groups * dice.Between(1, 10), dice.Between(7, 9), 8, 9};
    std::string net = Input("x", in);
    net += Op(
        "Convolution", "x", "a",
        fmt::format("convolution_param {{ group: {} num_output: {} kernel_size: ", groups,
                    groups * 5) +
            [&] {
              std::string rest = three(1, 3);
              rest += " stride: " + three(1, 2);
              rest += " pad: " + three(0, 2);
              return rest + " dilation: " + three(1, 2) + " }";
            }());
    net += Op("ReLU", "a", "a");
    std::string pooling = dice.Flip() ? "pool: MAX" : "pool: AVE";
    pooling += " kernel_size: 2 stride: " + three(1, 3);
    pooling += " pad: " + three(0, 1);
    return net + Op("Pooling", "a", "y", "pooling_param { " + pooling + " }");
  });
  EXPECT_FALSE(methods.contains("plain"));
}

TEST(Volumes, MayBeShorterThanTheKernel) {
  ExpectPlanMatchesPlain(One({1, 2, 2, 3, 3}, "Convolution",
                             "convolution_param { num_output: 3 kernel_size: 3 stride: 2 }"));
}

TEST(Convolution, TakesDeepLabsHoleForDilation) {
  ExpectGives({One({1, 1, 3, 3}, "Convolution",
                   "convolution_param { num_output: 1 kernel_size: 2 hole: 2 bias_term: false }"),
               {Ramp(9)},
               {{1, 1, 1, 1}},
               {1, 1, 1, 1},
               {16}});
}

TEST(Mish, StaysFiniteFarFromZero) {
  ExpectGives({One({3}, "Mish"), {{-1, 0, 1}}, {}, {3}, {-0.3034014F, 0, 0.8650984F}});
  ExpectGives({One({2}, "Mish"), {{-200, 200}}, {}, {2}, {0, 200}});
}

TEST(Normalize, HasNoWeightsInGrnOrWithNormalizeParam) {
  ExpectGives(
      {One({1, 2}, "GRN", "grn_param { bias: 11 }"), {{3, 4}}, {}, {1, 2}, {0.5F, 4 / 6.0F}});
  ExpectGives(
      {One({1, 2}, "Normalize", "normalize_param {}"), {{3, 4}}, {}, {1, 2, 1, 1}, {0.6F, 0.8F}});
  ExpectGives({One({1, 2}, "Normalize", R"(normalize_param { normalize_type: "L1" })"),
               {{-3, 1}},
               {},
               {1, 2, 1, 1},
               {-0.75F, 0.25F}});
}

TEST(CtpnLstm, IsAnLstmThatStartsAfreshAndStoresItsBiasLast) {
  const std::string x = Input("x", {4, 2, 3});
  Net ctpn = NewNet(x + Op("Lstm", "x", "y", "lstm_param { num_output: 2 clipping_threshold: 1 }"));
  Net bvlc = NewNet(x +
                    Op("ContinuationIndicator", "", "cont",
                       "continuation_indicator_param { time_step: 4 batch_size: 2 }") +
                    Op("LSTM", "x cont", "y", "recurrent_param { num_output: 2 }"));
  const auto run = [](Net& net, int bias, int hidden) {
    const std::vector<Blob*>& weights = net.layers().back()->blobs();
    Set(*weights[0], Scores(24, 7));
    Set(*weights[bias], Scores(8, 5));
    Set(*weights[hidden], Scores(16, 3));
    Set(*net.input_blobs()[0], Scores(24, 11));
    net.Forward();
    return Values(*net.Forward()[0]);
  };
  EXPECT_THAT(run(ctpn, 2, 1), Near(run(bvlc, 1, 2)));
  ExpectPlanMatchesPlain(x + Op("Lstm", "x", "y", "lstm_param { num_output: 9 }"));
}

}  // namespace
}  // namespace infer::test
