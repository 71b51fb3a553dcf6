#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;

std::vector<std::string> Types(const Net& net) {
  std::vector<std::string> types;
  for (const Layer* layer : net.layers()) types.push_back(layer->type());
  return types;
}

const std::string kX = Input("x", {1, 2, 4, 4});

TEST(Model, ReadsV1WithItsSharedWeights) {
  const Net net = Net::FromMemory(R"(
    name: "old" input: "x" input_dim: 1 input_dim: 2 input_dim: 1 input_dim: 1
    layers { name: "a" type: INNER_PRODUCT bottom: "x" top: "a" param: "w" blobs_lr: 1 blobs_lr: 2
             weight_decay: 1 inner_product_param { num_output: 2 } }
    layers { name: "r" type: 18 bottom: "a" top: "a" }
    layers { name: "b" type: INNER_PRODUCT bottom: "a" top: "b" param: "w"
             inner_product_param { num_output: 2 } })");
  EXPECT_EQ(net.name(), "old");
  EXPECT_THAT(Types(net), ElementsAre("Input", "InnerProduct", "ReLU", "InnerProduct"));
  const auto data = [&](const char* layer, int i) {
    return net.layer_by_name(layer)->blobs()[i]->cpu_data();
  };
  EXPECT_EQ(data("a", 0), data("b", 0));
  EXPECT_NE(data("a", 1), data("b", 1));
}

TEST(Model, ReadsTopLevelInputs) {
  const Net net =
      Net::FromMemory("input: 'b' input_shape { dim: 2 } input: 'a' input_shape { dim: [3, 4] }");
  EXPECT_THAT(net.input_names(), ElementsAre("b", "a"));
  EXPECT_THAT(net.blob_by_name("a")->shape(), ElementsAre(3, 4));
  EXPECT_THAT(ErrorOfLoading("input: 'a' input_dim: 1"), HasSubstr(R"(four "input_dim")"));
}

TEST(Model, KeepsTheLayersOfTheTestPhaseAndItsState) {
  const Net net = Net::FromMemory("state { stage: 'on' level: 2 }" + kX +
                                  Op("Unheard", "x", "x", "include { phase: TRAIN }") +
                                  Op("Unheard", "x", "x", "exclude { stage: 'on' }") +
                                  Op("Unheard", "x", "x", "include { max_level: 1 }") +
                                  Op("TanH", "x", "y", "include { phase: TEST not_stage: 'off' }"));
  EXPECT_THAT(Types(net), ElementsAre("Input", "TanH"));
}

TEST(Model, AcceptsOnlyTheUnreadFieldsThatCannotChangeTheNumbers) {
  EXPECT_NO_THROW(Net::FromMemory(
      "force_backward: true " + kX +
      Op("ReLU", "x", "y",
         "loss_weight: 0 propagate_down: false relu_param { engine: CUDNN } "
         "dropout_param { dropout_ratio: 0.5 } param { lr_mult: 2 decay_mult: 0 }")));
  EXPECT_EQ(
      ErrorOfLoading(kX + Op("Pooling", "x", "p", "pooling_param { kernel_size: 2 strde: 2 }")),
      R"(<prototxt>:2: layer "p" (Pooling): unknown field "strde"; did you mean "stride"?)");
  EXPECT_THAT(ErrorOfLoading(kX + Op("ReLU", "x", "y", "pruning_param { bits: 8 }")),
              HasSubstr(R"(unknown field "pruning_param")"));
  EXPECT_THAT(ErrorOfLoading(kX + "layr { }"), HasSubstr(R"(did you mean "layer"?)"));
}

TEST(Model, AcceptsAChoiceOfEngineAnywhere) {
  EXPECT_NO_THROW(
      Net::FromMemory("engine: 'MKL' " + kX +
                      Op("Concat", "x", "y", "engine: 'CAFFE' concat_param { engine: MKL }")));
}

TEST(Model, BlamesAMissingFieldOnTheSlipThatCausedIt) {
  EXPECT_THAT(
      ErrorOfLoading(kX + Op("Convolution", "x", "y", "convolution_parm { num_output: 2 }")),
      HasSubstr(R"(is "convolution_parm" meant to be "convolution_param"?)"));
  EXPECT_THAT(ErrorOfLoading(kX + Op("Pooling", "x", "y", "pooling_param { global_poling: true }")),
              HasSubstr(R"(is "global_poling" meant to be "global_pooling"?)"));
}

TEST(Model, ListsAllUnknownTypesAtOnce) {
  EXPECT_THAT(
      ErrorOfLoading(kX + Op("Warp", "x", "a") + Op("Relu", "a", "b")),
      AllOf(HasSubstr(R"("Warp" (line 2, layer "a"))"), HasSubstr(R"(did you mean "ReLU"?)")));
}

TEST(Model, RefusesBrokenWiring) {
  EXPECT_THAT(ErrorOfLoading(Input("data", {1}) + Op("ReLU", "date", "y")),
              HasSubstr(R"(no earlier layer has the top "date"; did you mean "data"?)"));
  EXPECT_THAT(ErrorOfLoading(kX + Op("ReLU", "x", "y") + Op("TanH", "x", "y")),
              HasSubstr("produced twice"));
  EXPECT_THAT(ErrorOfLoading(kX + Op("Eltwise", "x", "y")),
              HasSubstr(R"(takes 2 or more "bottom", but has 1)"));
  EXPECT_THAT(ErrorOfLoading(kX + Op("ReLU", "x", "y") + Op("Flatten", "y", "y")),
              HasSubstr("cannot run in place"));
}

TEST(Model, SaysWhatTheWrongFileIs) {
  EXPECT_THAT(ErrorOfLoading(""), HasSubstr("empty"));
  EXPECT_THAT(ErrorOfLoading("name: 'n'"), HasSubstr("no layers"));
  EXPECT_THAT(ErrorOfLoading("net: 'a.prototxt' base_lr: 1"),
              HasSubstr(R"(solver, not a network; its network is "a.prototxt")"));
  EXPECT_THAT(ErrorOfLoading("\n<!DOCTYPE html><html>"), HasSubstr("web page"));
  EXPECT_THAT(ErrorOfLoading(StoredLayer("a", {BlobProto({1}, {1})})), HasSubstr("swapped"));
  EXPECT_EQ(ErrorOf([] { Net("/no/such.prototxt"); }),
            "/no/such.prototxt: cannot open: No such file or directory");
  EXPECT_THAT(ErrorOf([] { Net("/"); }), HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace infer::test
