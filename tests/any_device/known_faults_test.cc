// Faults that users have met in other engines, and that no test of a single layer or format covers.

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

Floats Answer(const std::string& prototxt, const std::string& caffemodel, const Floats& input) {
  Net net = Net::FromMemory(prototxt, Bytes(caffemodel));
  Set(*net.input_blobs()[0], input);
  net.Forward();
  return Values(net, "y");
}

/// A 1x1 convolution of one channel, named "twin".
std::string Twin(std::string_view bottom, std::string_view top, std::string_view more = "") {
  return fmt::format(
      "layer {{ name: 'twin' type: 'Convolution' bottom: '{}' top: '{}' {} convolution_param {{ "
      "num_output: 1 kernel_size: 1 bias_term: false }} }}",
      bottom, top, more);
}

const std::string kTimesThree = StoredLayer("twin", {BlobProto({1, 1, 1, 1}, {3})});

TEST(KnownFault, AnOldStyleInputReachesAllItsReaders) {
  ExpectGives({"input: 'x' input_shape { dim: 2 }" + Op("ReLU", "x", "a") + Op("AbsVal", "x", "b") +
                   Op("Eltwise", "a b", "y"),
               {{-1, 2}},
               {},
               {2},
               {1, 4}});
}

TEST(KnownFault, APerChannelBlobLoadsWithAnyRank) {
  EXPECT_THAT(Answer(Input("x", {1, 2}) + Op("Bias", "x", "y"),
                     StoredLayer("y", {BlobProto({1, 2, 1, 1}, {10, 20})}), {1, 2}),
              ElementsAre(11, 22));
}

TEST(KnownFault, TwinsThatShareAParamBothUseIt) {
  const std::string net = Input("x", {1, 1, 1, 1}) + Twin("x", "a", "param { name: 'w' }") +
                          Twin("a", "y", "param { name: 'w' }");
  EXPECT_THAT(Answer(net, kTimesThree, {1}), ElementsAre(9));
}

TEST(KnownFault, ATwinWithoutWeightsDoesNotTakeThoseOfTheOther) {
  const std::string net = Input("x", {1, 1, 1, 1}) +
                          "layer { name: 'twin' type: 'AbsVal' bottom: 'x' top: 'a' }" +
                          Twin("a", "y");
  EXPECT_THAT(Answer(net, kTimesThree, {-2}), ElementsAre(6));
}

TEST(KnownFault, TransposedWeightsCountAtABatchOfOne) {
  ExpectGives({Input("x", {1, 3}) + Op("InnerProduct", "x", "y",
                                       "inner_product_param { num_output: 2 transpose: true }"),
               {{1, 10, 100}},
               {Ramp(6, 1)},
               {1, 2},
               {531, 642}});
}

TEST(KnownFault, ADepthwiseConvolutionMayHave1024Groups) {
  ExpectPlanMatchesPlain(Input("x", {1, 1024, 7, 7}) + Conv("x", "y", 1024, 3, 1, "group: 1024"));
}

TEST(KnownFault, ASumLeavesAnOperandThatIsReadAgain) {
  ExpectGives({Input("x", {1}) + Op("AbsVal", "x", "a") + Op("Eltwise", "a x", "sum") +
                   Op("Eltwise", "sum a", "y"),
               {{1}},
               {},
               {1},
               {3}});
}

TEST(KnownFault, TheMaximumOfTwoHalves) {
  ExpectGives({Input("x", {1, 4, 1, 1}) + Op("Slice", "x", "a b") +
                   Op("Eltwise", "a b", "y", "eltwise_param { operation: MAX }"),
               {{1, 8, 5, 2}},
               {},
               {1, 2, 1, 1},
               {5, 8}});
}

TEST(KnownFaults, ABlobMayNotHaveTheNameOfASplitsTop) {
  EXPECT_THAT(ErrorOfLoading(Input("x", {1, 1, 2, 2}) + Op("ReLU", "x", "a") +
                             Conv("x", "x_x_0_split_0", 64, 1)),
              HasSubstr(R"(makes a blob "x_x_0_split_0", but that name is taken)"));
}

TEST(KnownFaults, AnInputWithoutAShapeIsNoScalar) {
  Net net = Net::FromMemory(Op("Input", "", "x") + Op("AbsVal", "x", "y"));
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
              HasSubstr(R"(the size of "x" is not in the prototxt)"));
  net.input_blobs()[0]->Reshape(Shape{});
  Set(*net.input_blobs()[0], {-2});
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(2));
}

}  // namespace
}  // namespace infer::test
