// V0, training prototxts, and other frameworks' and forks' files.

#include <cstdint>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;

TEST(V0, ReadsItsFieldsAndMergesItsPaddingLayers) {
  const Net net = Net::FromMemory(R"(
    input: "x" input_dim: 1 input_dim: 2 input_dim: 6 input_dim: 6
    layers { layer { name: "pad" type: "padding" pad: 1 } bottom: "x" top: "padded" }
    layers { layer { name: "conv" type: "conv" num_output: 4 kernelsize: 3 group: 2 biasterm: false blobs_lr: 1. } bottom: "padded" top: "a" }
    layers { layer { name: "relu" type: "relu" } bottom: "a" top: "a" }
    layers { layer { name: "pool" type: "pool" pool: AVE kernelsize: 2 stride: 2 } bottom: "a" top: "y" })");
  EXPECT_THAT(net.blob_by_name("y")->shape(), ElementsAre(1, 4, 3, 3));
  EXPECT_EQ(net.layer_by_name("conv")->blobs().size(), 1U);
  EXPECT_EQ(net.layer_by_name("relu")->type(), "ReLU");
  EXPECT_FALSE(net.has_layer("pad"));
  EXPECT_EQ(net.layer_params(1).block("convolution_param").get("pad", 0), 1);
  EXPECT_THROW(net.layer_params(4), Error);
}

TEST(DataLayer, BecomesAnInputWhoseLabelsFollowTheBatch) {
  Net net = Net::FromMemory(R"(
    layers { name: "data" type: DATA top: "x" top: "label" data_param { source: "gone" batch_size: 4 crop_size: 5 scale: 0.5 } }
    layers { name: "relu" type: RELU bottom: "x" top: "y" })");
  EXPECT_THAT(net.input_names(), ElementsAre("x", "label"));
  EXPECT_THAT(net.blob_by_name("y")->shape(), ElementsAre(4, 3, 5, 5));
  EXPECT_EQ(net.input_transform().get("scale", 1.0F), 0.5F);
  net.input_blobs()[0]->Reshape(6, 3, 1, 1);
  Set(*net.input_blobs()[0], Ramp(18));
  net.Forward();
  EXPECT_EQ(Values(net, "y"), Ramp(18));  // Not scaled.
  EXPECT_EQ(Values(net, "label"), Floats(6));
}

TEST(DataLayer, WithoutACropSizeNeedsAShape) {
  const std::string text = Op("Data", "", "x label") +
                           Op("InnerProduct", "x", "y", "inner_product_param { num_output: 2 }");
  EXPECT_THAT(ErrorOfLoading(text), HasSubstr("give it with -shape x=N,C,H,W"));
  const Net net = Net::FromMemory(text, {}, {.input_shapes = {{"x", {2, 1, 3, 3}}}});
  EXPECT_THAT(net.Clone().layer_by_name("y")->blobs()[0]->shape(), ElementsAre(2, 9));
  EXPECT_THAT(ErrorOf([] { Net::FromMemory(Input("x", {1}), {}, {.input_shapes = {{"z", {1}}}}); }),
              HasSubstr(R"("z" is not an input)"));
}

TEST(Nvcaffe, RawBlobsOfEachTypeLoad) {
  const std::string shape = BytesField(7, NumberField(1, 2));
  for (const std::string& raw :
       {NumberField(10, 0) + BytesField(12, Raw<double>({1, -2})),
        NumberField(10, 1) + BytesField(12, Raw<float>({1, -2})),
        NumberField(10, 2) + BytesField(12, Raw<std::uint16_t>({0x3C00, 0xC000}))}) {
    const Net net = Net::FromMemory(
        "default_forward_type: FLOAT16 " + Input("x", {1, 2}) + Op("Bias", "x", "y"),
        Bytes(StoredLayer("y", {shape + raw})));
    EXPECT_THAT(Values(*net.layer_by_name("y")->blobs()[0]), ElementsAre(1, -2));
  }
}

TEST(WrongFile, IsNamedInEitherPlace) {
  const std::string onnx = NumberField(1, 8) + BytesField(2, "pytorch") + BytesField(7, "graph");
  for (const auto& file : {std::pair<std::string, const char*>{onnx, "ONNX"},
                           {"PK\x03\x04", "zip archive"},
                           {"<html>", "web page"}}) {
    EXPECT_THAT(ErrorOfLoading(file.first), HasSubstr(file.second));
    EXPECT_THAT(ErrorOf([&] { Net::FromMemory(Input("x", {1}), Bytes(file.first)); }),
                HasSubstr(file.second));
  }
}

TEST(UnknownTypes, AreTracedToTheirFork) {
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1}) + Op("DenseBlock", "x", "a") + Op("CenterLoss", "a", "b")),
      AllOf(HasSubstr("found in senlinuc/caffe_ocr"), HasSubstr("found in ydwen/caffe-face")));
}

}  // namespace
}  // namespace infer::test
