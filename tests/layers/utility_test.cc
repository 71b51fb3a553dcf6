// Caffe's rarer activations, and its layers that pick, repeat or sum up values.

#include <cmath>
#include <numbers>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

/// Checks a layer without weights on one input.
void ExpectUtility(std::string_view type, std::string_view fields, const Shape& in, const Floats& x,
                   const Shape& out, const Floats& y) {
  ExpectGives({Input("x", in) + Op(type, "x", "y", fields), {x}, {}, out, y});
}

void ExpectMaps(std::string_view type, std::string_view fields, const Floats& x, const Floats& y) {
  const Shape shape = {static_cast<int>(x.size())};
  ExpectUtility(type, fields, shape, x, shape, y);
}

std::string Refusal(std::string_view type, std::string_view fields, const Shape& in) {
  return ErrorOfLoading(Input("x", in) + Op(type, "x", "y", fields));
}

TEST(AbsValClipAndThreshold, CompareEachValue) {
  ExpectMaps("AbsVal", "", {-2, 0, 3, NAN}, {2, 0, 3, NAN});
  ExpectMaps("Clip", "clip_param { min: -1 max: 2 }", {-INFINITY, 0.5, 3}, {-1, 0.5, 2});
  ExpectMaps("Threshold", "", {-1, 0, 0.1}, {0, 0, 1});
  ExpectMaps("Threshold", "threshold_param { threshold: 2 }", {1, 2, 3}, {0, 0, 1});
  EXPECT_THAT(Refusal("Clip", "clip_param { min: 2 max: 1 }", {1}), HasSubstr(R"(above "max" 1)"));
}

TEST(BnllEluAndSwish, HoldAtAnyMagnitude) {
  const float l = std::log(3.0F);
  ExpectMaps("BNLL", "", {-200, 0, l}, {0, std::numbers::ln2_v<float>, std::log(4.0F)});
  ExpectMaps("BNLL", "", {200}, {200});
  ExpectMaps("ELU", "elu_param { alpha: 3 }", {-INFINITY, -200, -l, 0, 2, INFINITY, NAN},
             {-3, -3, -2, 0, 2, INFINITY, NAN});
  ExpectMaps("ELU", "", {-1e-6}, {-1e-6});
  ExpectMaps("Swish", "", {-200, 0, l}, {0, 0, 0.75F * l});
  ExpectMaps("Swish", "swish_param { beta: -2 }", {l, -20}, {0.1F * l, -20});
}

TEST(ExpAndLog, TakeABaseAScaleAndAShift) {
  ExpectMaps("Exp", "", {0, std::log(3.0F)}, {1, 3});
  ExpectMaps("Exp", "exp_param { base: 2 scale: 3 shift: -1 }", {0, 1}, {0.5, 4});
  ExpectMaps("Log", "", {1, 0, -1, 3}, {0, -INFINITY, NAN, std::log(3.0F)});
  ExpectMaps("Log", "log_param { base: 2 scale: 3 shift: -1 }", {1, 3}, {1, 3});
  EXPECT_THAT(Refusal("Log", "log_param { base: 1 }", {1}), HasSubstr("above 0 and not 1"));
  EXPECT_THAT(Refusal("Exp", "exp_param { base: -2 }", {1}), HasSubstr("but is -2"));
}

TEST(Mvn, NormalisesEachChannelOrEachItem) {
  ExpectUtility("MVN", "", {1, 3, 2}, {1, 3, 30, 10, 5, 5}, {1, 3, 2, 1}, {-1, 1, 1, -1, 0, 0});
  ExpectUtility("MVN", "mvn_param { eps: 2 }", {1, 1, 1, 2}, {0, 4}, {1, 1, 1, 2}, {-0.5, 0.5});
  ExpectUtility("MVN", "mvn_param { across_channels: true normalize_variance: false }", {2, 2},
                {1, 3, 30, 10}, {2, 2, 1, 1}, {-1, 1, 10, -10});
  ExpectGives({Input("x", {1, 2}) + Op("ReLU", "x", "y") +
                   Op("MVN", "y", "y", "mvn_param { across_channels: true }"),
               {{1, 5}},
               {},
               {1, 2},
               {-1, 1}});
}

TEST(ArgMax, TheLaterOfEqualsWinsAndNanLoses) {
  const Floats x = {1, NAN, 4, NAN, -INFINITY, 1, 2, NAN, NAN, NAN, 0, NAN, 3, NAN, -7};
  ExpectUtility("ArgMax", "argmax_param { axis: 0 }", {3, 5}, x, {1, 5}, {1, 1, 0, 2, 2});
  ExpectUtility("ArgMax", "argmax_param { axis: 0 top_k: 2 }", {3, 5}, x, {2, 5},
                {1, 1, 0, 2, 2, 0, 2, 2, 1, 1});
}

TEST(ArgMax, SearchesEachItemOrOneAxis) {
  const Floats x = {1, 9, 5, 7, 7, NAN};
  ExpectUtility("ArgMax", "", {2, 3}, x, {2, 1, 1}, {1, 1});
  ExpectUtility("ArgMax", "argmax_param { top_k: 2 out_max_val: true }", {2, 1, 1, 3}, x,
                {2, 2, 2, 1}, {1, 2, 9, 5, 1, 0, 7, 7});
  ExpectUtility("ArgMax", "argmax_param { axis: 0 }", {2, 3}, x, {1, 3}, {1, 0, 0});
  ExpectUtility("ArgMax", "argmax_param { axis: -2 out_max_val: true }", {2, 3}, x, {1, 3},
                {7, 9, 5});
  EXPECT_THAT(Refusal("ArgMax", "argmax_param { top_k: 4 }", {2, 3}), HasSubstr("only 3 values"));
}

TEST(Reduction, SumsUpTheTrailingAxes) {
  const Floats x = {1, -2, 3, 4};
  ExpectUtility("Reduction", "", {2, 2}, x, {}, {6});
  ExpectUtility("Reduction", "reduction_param { operation: ASUM axis: 1 }", {2, 2}, x, {2}, {3, 7});
  ExpectUtility("Reduction", "reduction_param { operation: 3 axis: -1 }", {2, 2}, x, {2}, {5, 25});
  ExpectUtility("Reduction", "reduction_param { operation: MEAN coeff: 2 }", {2, 2}, x, {}, {3});
}

TEST(Tile, RepeatsAnAxis) {
  ExpectUtility("Tile", "tile_param { tiles: 2 }", {2, 2}, Ramp(4), {2, 4},
                {0, 1, 0, 1, 2, 3, 2, 3});
  ExpectUtility("Tile", "tile_param { axis: 0 tiles: 3 }", {1, 2}, {1, 2}, {3, 2},
                {1, 2, 1, 2, 1, 2});
  EXPECT_THAT(Refusal("Tile", "tile_param { tiles: 2000000000 }", {1, 2}), HasSubstr("limit"));
}

TEST(Spp, JoinsTheLevels) {
  ExpectUtility("SPP", "spp_param { pyramid_height: 1 }", {1, 2, 1, 2}, Ramp(4), {1, 2, 1, 1},
                {1, 3});
  ExpectUtility("SPP", "spp_param { pyramid_height: 2 }", {1, 1, 3, 3}, Ramp(9, -9), {1, 5},
                {-1, -9, -7, -3, -1});
  ExpectUtility("SPP", "spp_param { pyramid_height: 2 pool: AVE }", {1, 1, 3, 3}, Ramp(9), {1, 5},
                {4, 0, 0.75, 2.25, 6});
  EXPECT_THAT(Refusal("SPP", "spp_param { pyramid_height: 99 }", {1, 1, 4, 4}),
              HasSubstr("4 pixels cannot be divided into 8 bins"));
}

TEST(Im2col, GivesEachTapAChannel) {
  ExpectUtility("Im2col", "convolution_param { kernel_h: 1 kernel_w: 2 }", {1, 2, 1, 3}, Ramp(6),
                {1, 4, 1, 2}, {0, 1, 1, 2, 3, 4, 4, 5});
  ExpectUtility("Im2col", "convolution_param { kernel_size: 2 dilation: 2 pad: 1 stride: 2 }",
                {1, 1, 5}, Ramp(5, 1), {1, 2, 3}, {0, 2, 4, 2, 4, 0});
  ExpectUtility("Im2col", "convolution_param { axis: 0 kernel_size: [1, 2, 1] }", {1, 2, 2, 2},
                Ramp(8), {2, 2, 1, 2}, {0, 1, 4, 5, 2, 3, 6, 7});
  EXPECT_THAT(Refusal("Im2col", "convolution_param { kernel_size: 3 }", {1, 1, 2}),
              HasSubstr("leaves no output"));
}

TEST(UtilityLayers, LowerAmongOthers) {
  const auto between = [](std::string_view type, std::string_view fields) {
    ExpectPlanMatchesPlain(Input("x", {2, 3, 9, 7}) + Conv("x", "a", 19, 1) +
                           Op(type, "a", "b", fields) + Op("TanH", "b", "y"));
  };
  between("AbsVal", "");
  between("Clip", "clip_param { min: -0.2 max: 0.3 }");
  between("ELU", "elu_param { alpha: 0.5 }");
  between("Swish", "swish_param { beta: 1.5 }");
  between("MVN", "");
  between("MVN", "mvn_param { across_channels: true }");
  between("SPP", "spp_param { pyramid_height: 3 pool: AVE }");
  for (int axis = 0; axis < 4; ++axis) {
    between("Tile", fmt::format("tile_param {{ axis: {} tiles: 5 }}", axis));
  }
}

TEST(Embed, LooksUpRows) {
  const std::string text =
      Input("x", {1, 2}) + Op("Embed", "x", "y", "embed_param { input_dim: 3 num_output: 2 }");
  ExpectGives({text, {{2, 0}}, {Ramp(6), {10, 20}}, {1, 2, 2}, {14, 25, 10, 21}});
  Net net = SeededNet(text);
  for (const float index : {3.0F, -1.0F, NAN, 1e30F}) {
    Set(*net.input_blobs()[0], {0, index});
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("outside the range 0 to 2"));
  }
}

TEST(BatchReindex, PicksItems) {
  const std::string text = Input("x", {2, 2}) + Input("i", {3}) + Op("BatchReindex", "x i", "y");
  ExpectGives({text, {Ramp(4), {1, 0, 1}}, {}, {3, 2}, {2, 3, 0, 1, 2, 3}});
  Net net = Net::FromMemory(text);
  Set(*net.input_blobs()[1], {0, 1, 2});
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("index 2 is outside"));
}

TEST(Filter, ShapesItsTopsByTheSelector) {
  Net net = Net::FromMemory(Input("x", {3, 2}) + Input("s", {3, 1}) + Op("Filter", "x s s", "a b") +
                            Op("ReLU", "a", "y"));
  Set(*net.input_blobs()[0], Ramp(6, -1));
  const auto run = [&](const Floats& selector) {
    Set(*net.input_blobs()[1], selector);
    net.Forward();
    return Values(net, "y");
  };
  EXPECT_THAT(run({1, 0, -2}), ElementsAre(0, 0, 3, 4));
  EXPECT_THAT(Values(net, "b"), ElementsAre(1, -2));
  EXPECT_THAT(run({0, 0, 0}), ElementsAre());
  EXPECT_THAT(net.blob_by_name("y")->shape(), ElementsAre(0, 2));
  EXPECT_THAT(run({0, 1, 0}), ElementsAre(1, 2));
  EXPECT_THAT(ErrorOfLoading(Input("x", {3, 2}) + Op("Filter", "x x", "y")),
              HasSubstr("one value for each item"));
}

TEST(DummyData, FillsItsTopsWithConstants) {
  const auto dummy = [](std::string_view fields) {
    return Op("DummyData", "", "x y", fmt::format("dummy_data_param {{ {} }}", fields));
  };
  ExpectGives({dummy("shape { dim: 2 } data_filler { value: 1 } data_filler { value: 7 }"),
               {},
               {},
               {2},
               {7, 7}});
  ExpectGives({dummy("num: 1 channels: [3, 2] height: 1 width: 1"), {}, {}, {1, 2, 1, 1}, {0, 0}});
  EXPECT_THAT(ErrorOfLoading(dummy("shape { dim: 2 } data_filler { type: 'gaussian' }")),
              HasSubstr(R"("gaussian" filler)"));
  EXPECT_THAT(ErrorOfLoading(dummy("")), HasSubstr("0 times for 2 tops"));
}

TEST(DummyData, KeepsWhatTheCallerWrites) {
  Net net = Net::FromMemory(Op("DummyData", "", "x", "dummy_data_param { shape { dim: 2 } }") +
                            Op("ReLU", "x", "y"));
  Set(*net.blob_by_name("x"), {-1, 2});
  net.Forward();
  EXPECT_THAT(Values(net, "y"), ElementsAre(0, 2));
}

TEST(Parameter, GivesItsWeight) {
  ExpectGives({Op("Parameter", "", "y", "parameter_param { shape { dim: [1, 2] } }"),
               {},
               {{3, 4}},
               {1, 2},
               {3, 4}});
}

TEST(Silence, TakesBlobsOffTheOutputs) {
  for (const std::string& layer : {Op("ReLU", "x", "a"), HostLayer("x", "a")}) {
    Net net = Net::FromMemory(Input("x", {1}) + Input("z", {1}) + layer + Op("Silence", "a z", ""));
    Set(*net.input_blobs()[0], {1});
    net.Forward();
    EXPECT_THAT(net.output_names(), ElementsAre());
    EXPECT_THAT(Values(net, "a"), ElementsAre(1));
  }
}

}  // namespace
}  // namespace infer::test
