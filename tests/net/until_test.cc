// Building a part of a network, and the refusal that offers one.

#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<std::string> LayerNames(const Net& net) {
  std::vector<std::string> names;
  for (const Layer* layer : net.layers()) {
    if (!layer->is_inserted()) names.push_back(layer->name());
  }
  return names;
}

UnsupportedLayersError RefusalOf(std::string_view prototxt) {
  try {
    NewNet(prototxt);
  } catch (const UnsupportedLayersError& error) {
    return error;
  }
  ADD_FAILURE() << "it loads";
  return {"", {}, false};
}

std::string Doubled(std::string_view bottom, std::string_view top) {
  return Op("Power", bottom, top, "power_param { scale: 2 }");
}

const std::string kX = Input("x", {2});

TEST(Until, BuildsOnlyWhatItsBlobsNeedAndMakesThemTheOutputs) {
  Net net = NewNet(kX + Input("unused", {1}) + Doubled("x", "b") + Op("ReLU", "b", "b") +
                       Op("Unheard", "x", "side") + Doubled("b", "a") +
                       Op("ReLU", "a unused", "tail", "odd: 1"),
                   {.input_shapes = {{"unused", {3}}}, .until = {"b", "a", "b"}});
  EXPECT_THAT(LayerNames(net), ElementsAre("x", "b", "b/ReLU", "a"));
  EXPECT_THAT(net.input_names(), ElementsAre("x"));
  EXPECT_THAT(net.output_names(), ElementsAre("a", "b"));
  Net clone = net.Clone();
  Set(*clone.input_blobs()[0], {-1, 3});
  EXPECT_THAT(Values(*clone.Forward()[0]), ElementsAre(0, 12));
  EXPECT_THAT(Values(*clone.output_blobs()[1]), ElementsAre(0, 6));
}

TEST(Until, KeepsALayerThatChangesItsBlobThroughAnAlias) {
  const std::string text =
      kX + Doubled("x", "a") + Op("Split", "a", "p q") + Op("ReLU", "p", "p") + Doubled("q", "y");
  for (const NetOptions& options : {NetOptions{}, NetOptions{.until = {"y"}}}) {
    Net net = NewNet(text, options);
    Set(*net.input_blobs()[0], {-1, 1});
    net.Forward();
    EXPECT_THAT(Values(net, "y"), ElementsAre(0, 4));
  }
}

TEST(Until, GivesLayersOfOneNameTheirOwnWeights) {
  const auto scale = [](std::string_view top) {
    return fmt::format(R"(layer {{ name: "s" type: "Scale" bottom: "x" top: "{}" }})", top);
  };
  const std::string text = Input("x", {1, 1}) + scale("a") + scale("b") + scale("c");
  std::string weights;
  for (const float factor : {2.0F, 3.0F, 4.0F})
    weights += StoredLayer("s", {BlobProto({1}, {factor})});
  for (const auto& [blob, factor] : {std::pair{"a", 2}, {"b", 3}, {"c", 4}}) {
    Net net = Net::FromMemory(text, Bytes(weights), {.until = {blob}});
    Set(*net.input_blobs()[0], {1});
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(factor)) << blob;
  }
}

TEST(Until, NamesTheBlobThatMayBeMeant) {
  const std::string text = kX + Doubled("x", "conv1") + Op("ReLU", "conv1", "conv1");
  const auto error = [&](const std::string& blob) {
    return ErrorOf([&] { NewNet(text, {.until = {blob}}); });
  };
  EXPECT_THAT(error("conv2"),
              HasSubstr(R"(there is no blob "conv2" to run until; did you mean "conv1"?)"));
  EXPECT_THAT(error("conv1/ReLU"), HasSubstr(R"(the layer of that name makes "conv1")"));
}

TEST(Refusal, ListsEveryUnknownTypeAndFieldOnce) {
  const std::string message =
      RefusalOf("odd_net_field: 1\n" + Input("x", {1, 1, 4, 4}) + Op("Warp", "x", "a") +
                Conv("a", "b", 1, 1, 0, "strde: 2 shiny: true") +
                Conv("b", "c", 1, 1, 0, "shiny: true") + Op("Frobnicate", "c", "d") +
                Op("Warp", "d", "e") +
                Op("Pooling", "e", "f", "pooling_param { pool: STOCHASTIC kernel_size: 1 }"))
          .what();
  EXPECT_THAT(
      message,
      AllOf(HasSubstr(R"(unknown layer types "Warp" (line)"), HasSubstr(R"("Frobnicate" (line)"),
            HasSubstr(R"(:1: unknown field "odd_net_field")"),
            HasSubstr(R"(layer "b" (Convolution): unknown field "strde"; did you mean "stride"?)"),
            HasSubstr(R"(layer "b" (Convolution): unknown field "shiny")"), HasSubstr("STOCHASTIC"),
            Not(HasSubstr(R"(layer "c")")), Not(HasSubstr("-until"))));
}

TEST(Refusal, OffersTheMostThatCanRun) {
  const std::string text = kX + Doubled("x", "a") + Doubled("a", "b") + Doubled("a", "c") +
                           Op("Unheard", "b", "z") + Doubled("z", "y");
  const UnsupportedLayersError refusal = RefusalOf(text);
  EXPECT_THAT(refusal.what(), EndsWith("4 of the 6 layers can run without those: set the option "
                                       "`until` in C++ or Python, or add -until b,c"));
  EXPECT_FALSE(refusal.only_losses());
  EXPECT_THAT(NewNet(text, {.until = refusal.until()}).output_names(), ElementsAre("b", "c"));
}

TEST(Refusal, OffersNoBlobThatAnUnknownLayerOverwrites) {
  EXPECT_THAT(
      RefusalOf(kX + Doubled("x", "a") + Doubled("a", "b") + Op("Unheard", "b", "b")).until(),
      ElementsAre("a"));
  EXPECT_THAT(RefusalOf(kX + Doubled("x", "a") + Op("Unheard", "a", "a")).until(), IsEmpty());
}

TEST(Refusal, QuotesItsOfferForAShell) {
  EXPECT_THAT(
      RefusalOf(
          kX +
          R"(layer { type: "ReLU" bottom: "x" top: "it's" } layer { type: "Unheard" bottom: "it's" })")
          .what(),
      EndsWith(R"(-until 'it'\''s')"));
}

TEST(Refusal, TellsLossesFromLayersThatComputeAResult) {
  const std::string start = kX + Doubled("x", "a");
  EXPECT_TRUE(RefusalOf(start + Op("FocalLoss", "a", "y") + Op("DetectionEvaluate", "a", "z"))
                  .only_losses());
  EXPECT_TRUE(RefusalOf(start + Op("Accuracy", "a label", "y")).only_losses());
  EXPECT_FALSE(RefusalOf(start + Op("MarginInnerProduct", "a", "b") + Op("FocalLoss", "b", "y"))
                   .only_losses());
}

TEST(Refusal, CallsNoFieldUnknownThatALayerKnows) {
  int nets = 0;
  for (const auto& entry : std::filesystem::directory_iterator(Built("../share/test_nets"))) {
    std::ifstream file(entry.path());
    const std::string text(std::istreambuf_iterator<char>(file), {});
    try {
      NewNet(text);
    } catch (const Error&) {
      continue;
    }
    ++nets;
    EXPECT_THAT(RefusalOf(text + "\n" + Op("Unheard", "", "unheard")).what(),
                Not(HasSubstr("field")))
        << entry.path();
  }
  EXPECT_GT(nets, 90);
}

TEST(Refusal, SuggestsATypeOnlyForASlip) {
  const auto error = [](std::string_view type) { return ErrorOfLoading(kX + Op(type, "x", "y")); };
  for (const char* slip : {"Relu", "RELU", "Convolutoin", "Convalution", "Poolng", "Poolling",
                           "SoftMax", "Batch_Norm"})
    EXPECT_THAT(error(slip), HasSubstr("did you mean")) << slip;
  for (const char* other :
       {"CReLU", "GELU", "HSwish", "Scalar", "Convolution1D", "Slip", "GRU", "Splice", "ReLU1"})
    EXPECT_THAT(error(other), Not(HasSubstr("did you mean"))) << other;
  EXPECT_THAT(error("VideoData"), HasSubstr("SSD, C3D and TSN"));
}

TEST(Refusal, NamesATemplate) {
  for (const char* value : {"$CLASSES", "${classes}"})
    EXPECT_THAT(ErrorOfLoading(fmt::format("\nlayer {{ n: {} }}", value)),
                HasSubstr(":2: this is a template"));
}

TEST(DataLayer, ThatIsOnlyForTrainingIsNamedAndCanBeFed) {
  const std::string text =
      Op("Data", "", "x label", "include { phase: TRAIN }") + Doubled("x", "y");
  EXPECT_THAT(
      ErrorOfLoading(text),
      AllOf(
          HasSubstr(
              R"("x" comes from layer "x" (Data) on line 1, which exists only in the TRAIN phase)"),
          HasSubstr("-shape x=N,C,H,W")));
  EXPECT_THAT(NewNet(text, {.input_shapes = {{"x", {2, 3}}}}).input_names(),
              ElementsAre("x", "label"));
  EXPECT_THAT(
      ErrorOfLoading(Op("Data", "", "x", R"(include { stage: "val" })") + Doubled("x", "y")),
      HasSubstr("at this -level and -stage"));
}

TEST(DataLayer, OfAnUnknownTypeCanBeFed) {
  for (const std::string& source :
       {Op("BoxData", "", "x label", "box_data_param { side: 13 }"),
        Op("Python", "", "x label", R"(python_param { module: "m" layer: "Source" })")}) {
    EXPECT_THAT(ErrorOfLoading(source + Doubled("x", "y")), HasSubstr("-shape x=N,C,H,W"));
    Net net = NewNet(source + Doubled("x", "y"), {.input_shapes = {{"x", {2}}}, .until = {"y"}});
    Set(*net.input_blobs()[0], {1, 2});
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(2, 4));
  }
}

std::string Product(std::string_view dims) {
  return fmt::format(R"(layer {{ name: "x" type: "Input" top: "x" input_param {{ {} }} }})", dims) +
         Op("InnerProduct", "x", "y", "inner_product_param { num_output: 1 bias_term: false }");
}

TEST(InputShape, ReplacesAPlaceholderOrIsAskedFor) {
  const std::string weights = StoredLayer("y", {BlobProto({1, 4}, {1, 10, 100, 1000})});
  for (const char* dims : {"", "shape { dim: [1, 1, -1, -1] }", "shape { dim: [0, 1, 0, 0] }",
                           "shape { dim: [1, 1, 1, 1] }"}) {
    SCOPED_TRACE(dims);
    Net net =
        Net::FromMemory(Product(dims), Bytes(weights), {.input_shapes = {{"x", {1, 1, 2, 2}}}});
    Set(*net.input_blobs()[0], {1, 2, 3, 4});
    EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(4321));
    EXPECT_THAT([&] { Net::FromMemory(Product(dims), Bytes(weights)); },
                ::testing::ThrowsMessage<UnsizedInputError>(HasSubstr("-shape x=N,C,H,W")));
  }
  EXPECT_THAT(
      ErrorOf([&] {
        Net::FromMemory(Product("shape { dim: [1, 4] }"), Bytes(weights),
                        {.input_shapes = {{"x", {1, 5}}}});
      }),
      HasSubstr(
          R"(the prototxt needs 1x5; "x" was given the shape 1x5, where the prototxt has 1x4)"));
}

TEST(InputField, WithoutAShapeMayRepeatAnInputLayer) {
  const Net net = NewNet("input: 'x'\n" + kX + Doubled("x", "y"));
  EXPECT_THAT(net.input_blobs()[0]->shape(), ElementsAre(2));
  EXPECT_THAT(net.input_names(), ElementsAre("x"));
}

}  // namespace
}  // namespace infer::test
