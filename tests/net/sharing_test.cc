// Weights that go from one Net to another: shared, saved, or made up by fillers.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/core/storage.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

const std::string kTrunk = Input("x", {1, 8, 6, 6}) + Conv("x", "a", 8, 3, 1) +
                           Op("BatchNorm", "a", "a") + Op("ReLU", "a", "a");
const std::string kTrunkAndHead = kTrunk + Conv("a", "y", 4, 1);

Floats OutputOf(Net& net) {
  SeedInputs(net, 1);
  return Values(*net.Forward()[0]);
}

Blob& WeightOf(const Net& net, std::string_view layer) {
  return *net.layer_by_name(layer)->blobs()[0];
}

TEST(Sharing, GoesByLayerNameAndCopiesNothing) {
  Net source = SeededNet(kTrunkAndHead);
  Net trunk = Net::FromMemory(Input("unused", {1}) + Op("Silence", "unused", "") + kTrunk);
  trunk.ShareTrainedLayersWith(source);
  EXPECT_EQ(WeightOf(trunk, "a").cpu_data(), WeightOf(source, "a").cpu_data());
  source.Forward();
  Set(*trunk.blob_by_name("x"), Values(source, "x"));
  EXPECT_THAT(Values(*trunk.Forward()[0]), Near(Values(source, "a")));
}

TEST(Sharing, ReachesPlansAndPointersThatExist) {
  Net source = SeededNet(kTrunkAndHead);
  Net net = Net::FromMemory(kTrunkAndHead, {}, {.use_fillers = true});
  const float* held = WeightOf(net, "y").cpu_data();
  EXPECT_NE(OutputOf(net), OutputOf(source));
  net.ShareTrainedLayersWith(source);
  EXPECT_EQ(OutputOf(net), OutputOf(source));
  EXPECT_EQ(held[0], WeightOf(source, "y").cpu_data()[0]);

  const Floats before = OutputOf(source);
  WeightOf(net, "a").mutable_cpu_data()[0] += 1;
  EXPECT_NE(OutputOf(net), before);
  EXPECT_EQ(OutputOf(source), before);
}

TEST(Sharing, PacksAnewForALayerThatReadsTheWeightsDifferently) {
  const auto model = [](int groups) {
    return Input("x", {1, 4 * groups, 5, 5}) +
           Conv("x", "y", 48, 1, 0, fmt::format("group: {}", groups));
  };
  Net source = SeededNet(model(1));
  source.Forward();
  Net fast = Net::FromMemory(model(4));
  Net plain = Net::FromMemory(model(4), {}, kPlain);
  for (Net* net : {&fast, &plain}) net->ShareTrainedLayersWith(source);
  EXPECT_THAT(OutputOf(fast), Near(OutputOf(plain)));
}

TEST(Sharing, ChangesNothingIfAShapeDiffers) {
  Net net = Net::FromMemory(kTrunk + Conv("a", "y", 5, 1));
  EXPECT_THAT(ErrorOf([&] { net.ShareTrainedLayersWith(SeededNet(kTrunkAndHead)); }),
              HasSubstr(R"(the weights of layer "y" do not have the shapes)"));
  EXPECT_THAT(net.layers_without_weights(), ElementsAre("a", "a/BatchNorm", "y"));
}

TEST(Saving, WritesUnfoldedWeightsThatLoadAgain) {
  const TempDir dir;
  Net net = SeededNet(kTrunkAndHead);
  net.Forward();
  WeightOf(net, "y").mutable_cpu_data()[3] = 7;
  net.SaveWeights(dir.path() / "w");
  Net loaded(dir.Write("m", kTrunkAndHead), dir.path() / "w");
  EXPECT_EQ(OutputOf(loaded), OutputOf(net));
  for (const char* layer : {"a", "a/BatchNorm", "y"})
    EXPECT_EQ(Values(WeightOf(loaded, layer)), Values(WeightOf(net, layer)));
}

TEST(Saving, RefusesMissingWeightsAndABadPlace) {
  const TempDir dir;
  EXPECT_THAT(ErrorOf([&] { Net::FromMemory(kTrunkAndHead).SaveWeights(dir.path() / "w"); }),
              HasSubstr("it needs weights"));
  EXPECT_THAT(ErrorOf([&] { SeededNet(kTrunkAndHead).SaveWeights(dir.path() / "no/w"); }),
              HasSubstr("no/w: cannot write"));
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

/// The weights of a 3x3 convolution from 40 channels to 160.
Floats Filled(std::string_view filler) {
  Net net =
      Net::FromMemory(Input("x", {1, 40, 3, 3}) +
                          Conv("x", "y", 160, 3, 0, fmt::format("weight_filler {{ {} }}", filler)),
                      {}, {.use_fillers = true});
  net.Forward();
  EXPECT_THAT(net.layers_without_weights(), ElementsAre("y"));
  return Values(WeightOf(net, "y"));
}

void ExpectMoments(const Floats& values, double mean, double variance) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  EXPECT_NEAR(sum / values.size(), mean, 0.02 * std::sqrt(variance));
  EXPECT_NEAR(squares / values.size() - mean * mean, variance, 0.04 * variance);
}

TEST(Fillers, DrawFromCaffesDistributions) {
  ExpectMoments(Filled("type: 'uniform' min: -1 max: 2"), 0.5, 0.75);
  ExpectMoments(Filled("type: 'gaussian' mean: 1 std: 2"), 1, 4);
  ExpectMoments(Filled("type: 'gaussian' sparse: 80"), 0, 0.5);
  ExpectMoments(Filled("type: 'xavier'"), 0, 1.0 / 360);
  ExpectMoments(Filled("type: 'xavier' variance_norm: AVERAGE"), 0, 1.0 / 900);
  ExpectMoments(Filled("type: 'msra' variance_norm: FAN_OUT"), 0, 2.0 / 1440);
  const Floats ball = Filled("type: 'positive_unitball'");
  EXPECT_NEAR(std::accumulate(ball.begin(), ball.begin() + 360, 0.0), 1, 1e-5);
  EXPECT_THAT(Filled("value: 3"), ::testing::Each(3));
  EXPECT_EQ(Filled("type: 'msra'"), Filled("type: 'msra'"));
  EXPECT_THAT(ErrorOf([] { Filled("type: 'glorot'"); }), HasSubstr(R"(filler "glorot")"));
}

TEST(Fillers, GiveWayToLoadedWeights) {
  Net net = Net::FromMemory(
      Input("x", {1, 1, 1, 1}) + Conv("x", "y", 1, 1, 0, "weight_filler { type: 'gaussian' }"),
      Bytes(StoredLayer("y", {BlobProto({1, 1, 1, 1}, {2}), BlobProto({1}, {3})})),
      {.use_fillers = true});
  Set(*net.input_blobs()[0], {10});
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(23));
  EXPECT_TRUE(net.layers_without_weights().empty());
}

TEST(Unpinning, KeepsTheLastEditAndGivesTheFusionBack) {
  const std::string model = Input("x", {1, 4, 3, 3}) + Conv("x", "a", 4, 1) + Op("ReLU", "a", "y");
  Net net = SeededNet(model);
  Net plain = SeededNet(model, kPlain);
  const std::vector<std::string> fused = Methods(net);
  net.blob_by_name("a")->cpu_data();
  float* weights = WeightOf(net, "a").mutable_cpu_data();
  net.Forward();
  EXPECT_NE(Methods(net), fused);

  weights[0] = WeightOf(plain, "a").mutable_cpu_data()[0] = 5;
  internal::Unpin(*net.blob_by_name("a"));
  internal::Unpin(WeightOf(net, "a"));
  EXPECT_THAT(OutputOf(net), Near(OutputOf(plain)));
  EXPECT_EQ(Methods(net), fused);
  EXPECT_THAT(Values(net, "a"), Near(Values(plain, "a")));
}

TEST(Loss, IsTheWeightedSumOfWhatRan) {
  Net net =
      Net::FromMemory(Input("a", {1, 2}) + Input("b", {1, 2}) + Op("EuclideanLoss", "a b", "l") +
                      Op("AbsVal", "a", "m", "loss_weight: 10"));
  Set(*net.blob_by_name("a"), {1, -3});
  net.Forward();
  EXPECT_EQ(net.loss(), 5 + 40);
  const int last = static_cast<int>(net.layers().size()) - 1;
  net.ForwardFromTo(last, last);
  EXPECT_EQ(net.loss(), 40);
}

TEST(Rules, TakeTheLevelAndStagesOfTheOptions) {
  const std::string model = "state { stage: 'a' level: 1 }" + Input("x", {1}) +
                            Op("ReLU", "x", "high", "include { min_level: 2 }") +
                            Op("ReLU", "x", "both", "include { stage: 'a' stage: 'b' }");
  EXPECT_THAT(Net::FromMemory(model).output_names(), ElementsAre("x"));
  EXPECT_THAT(Net::FromMemory(model, {}, {.level = 2, .stages = {"b"}}).output_names(),
              ElementsAre("both", "high"));
}

}  // namespace
}  // namespace infer::test
