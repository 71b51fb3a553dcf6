#include "tests/support/files.hpp"

namespace infer::test {
namespace {

std::string Dense(std::string_view bottom, std::string_view top, std::string_view more = "") {
  return Op("InnerProduct", bottom, top,
            fmt::format("inner_product_param {{ num_output: 2 bias_term: false }} {}", more));
}

const std::string kNet = Input("x", {1, 2}) + Dense("x", "fc");
const Floats kMatrix = {1, 2, 3, 4};
const std::string kBlob = BlobProto({2, 2}, kMatrix);

/// The output for the input 1, 10.
Floats DenseAnswer(Net& net) {
  Set(*net.input_blobs()[0], {1, 10});
  return Values(*net.Forward()[0]);
}

Floats DenseAnswer(const std::string& prototxt, const std::string& caffemodel) {
  Net net = Net::FromMemory(prototxt, Bytes(caffemodel));
  return DenseAnswer(net);
}

TEST(Weights, LoadInEveryEncoding) {
  const std::string shape = BytesField(7, NumberField(1, 2) + NumberField(1, 2));
  const std::string legacy =
      NumberField(1, 1) + NumberField(2, 1) + NumberField(3, 2) + NumberField(4, 2);
  std::string unpacked = shape;
  for (const float value : kMatrix) unpacked += Varint(5 << 3 | 5) + Raw(Floats{value});
  for (const std::string& file :
       {StoredLayer("fc", {kBlob}), StoredLayer("fc", {unpacked}),
        StoredLayer("fc", {shape + BytesField(8, Raw<double>({1, 2, 3, 4}))}),
        StoredLayer("fc", {legacy + BytesField(5, Raw(kMatrix))}),
        BytesField(2, BytesField(4, "fc") + NumberField(5, 14) + BytesField(6, kBlob)),
        BytesField(2, BytesField(1, BytesField(1, "fc") + BytesField(50, kBlob))),
        BytesField(100,
                   BytesField(1, "fc") + BytesField(148, "a fork's own") + BytesField(7, kBlob)),
        StoredLayer("extra", {"not even a blob"}) + StoredLayer("fc", {kBlob})}) {
    EXPECT_THAT(DenseAnswer(kNet, file), ElementsAre(21, 43));
  }
}

TEST(Weights, LoadFromFiles) {
  const TempDir dir;
  Net net(dir.Write("é.prototxt", kNet), dir.Write("é.caffemodel", StoredLayer("fc", {kBlob})));
  EXPECT_THAT(DenseAnswer(net), ElementsAre(21, 43));
}

TEST(Weights, AreSharedByParamName) {
  const std::string net = Input("x", {1, 2}) + Dense("x", "a", "param { name: 'w' }") +
                          Dense("a", "b", "param { name: 'w' }");
  EXPECT_THAT(DenseAnswer(net, StoredLayer("b", {kBlob})), ElementsAre(107, 235));
  EXPECT_THAT(ErrorOfLoading(Input("x", {1, 3}) + net.substr(net.find('\n'))),
              HasSubstr(R"(the shared param "w" has shape 2x3)"));
}

TEST(Weights, OfLayersWithOneNameGoInOrder) {
  std::string net = kNet + Dense("fc", "b");
  net.replace(net.find("name: 'b'"), 9, "name: 'fc'");
  EXPECT_THAT(DenseAnswer(net, StoredLayer("fc", {kBlob}) +
                                   StoredLayer("fc", {BlobProto({2, 2}, {0, 1, 1, 0})})),
              ElementsAre(43, 21));
}

TEST(Weights, ThatAreMissingAreAnErrorAtForwardUntilTheCallerWritesThem) {
  Net net = Net::FromMemory(kNet);
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
              HasSubstr(R"(layer "fc" (InnerProduct): it needs weights)"));
  net.CopyTrainedLayersFrom(Bytes(StoredLayer("fc_old", {kBlob})));
  EXPECT_EQ(
      ErrorOf([&] { net.Forward(); }),
      R"(<caffemodel> has no weights for layer "fc"; it has unused weights for "fc_old". Was the layer renamed?)");
  Set(*net.layer_by_name("fc")->blobs()[0], kMatrix);
  EXPECT_THAT(DenseAnswer(net), ElementsAre(21, 43));
}

TEST(Weights, ComeFromAConstantFillerOnlyIfItIsFrozen) {
  const auto scale = [](std::string_view fields) {
    return DenseAnswer(Input("x", {1, 2}) + Op("Scale", "x", "y", fields), "");
  };
  EXPECT_THAT(scale("param { lr_mult: 0 } scale_param { filler { value: 3 } }"),
              ElementsAre(3, 30));
  for (const char* fields : {"scale_param { filler { value: 3 } }", "param { lr_mult: 0 }",
                             "param { lr_mult: 0 } scale_param { filler { type: 'xavier' } }"}) {
    EXPECT_THAT(ErrorOf([&] { scale(fields); }), HasSubstr("needs weights")) << fields;
  }
}

TEST(Weights, AFileThatDoesNotFitChangesNothing) {
  const std::string first = StoredLayer("fc", {BlobProto({2, 2}, Floats(4))});
  Net net = Net::FromMemory(kNet + Dense("fc", "b"),
                            Bytes(StoredLayer("fc", {kBlob}) + StoredLayer("b", {kBlob})));
  const auto error = [&](const std::string& file) {
    return ErrorOf([&] { net.CopyTrainedLayersFrom(Bytes(file)); });
  };
  EXPECT_EQ(
      error(first + StoredLayer("b", {BlobProto({4, 1}, kMatrix)})),
      R"(<caffemodel>: layer "b": blob 0 has shape 4x1 in the file, but the prototxt needs 2x2)");
  EXPECT_THAT(error(first + StoredLayer("b", {kBlob, kBlob})),
              HasSubstr("has 2 blobs of weights, but the prototxt needs 1"));
  EXPECT_THAT(error(first + StoredLayer("b", {BlobProto({2, 2}, {1})})),
              HasSubstr("needs 4 values, but the file has 1"));
  EXPECT_THAT(error(kNet), HasSubstr("swapped"));
  EXPECT_THAT(error("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
  for (std::size_t size = 3; size < first.size(); ++size)
    EXPECT_THAT(error(first.substr(0, size)), HasSubstr("truncated")) << size;
  EXPECT_THAT(DenseAnswer(net), ElementsAre(107, 235));
}

TEST(Weights, AreNotGivenByAFailedRequestForADevicePointer) {
  const ScopedEnv no_module("INFER_CUDA_MODULE", "/no/such.so");
  Net net = Net::FromMemory(kNet);
  EXPECT_THROW(net.layer_by_name("fc")->blobs()[0]->mutable_gpu_data(), Error);
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("needs weights"));
}

TEST(Weights, CannotBeReshaped) {
  const Net net = Net::FromMemory(kNet);
  EXPECT_THAT(ErrorOf([&] { net.layer_by_name("fc")->blobs()[0]->Reshape({4}); }),
              HasSubstr("cannot be reshaped"));
}

TEST(Weights, OfAnotherShapeLoadOnlyIfTheyMeanTheSame) {
  const auto filters = [](int outputs, int inputs, int height, int width) {
    return Input("x", {1, inputs, 9, 9}) +
           Op("Convolution", "x", "y",
              fmt::format("convolution_param {{ num_output: {} kernel_h: {} kernel_w: {} "
                          "bias_term: false }}",
                          outputs, height, width));
  };
  const auto loads = [](const std::string& model, const Shape& stored) {
    const std::string file = StoredLayer("y", {BlobProto(stored, Floats(Blob(stored).count()))});
    return ErrorOf([&] { Net::FromMemory(model, Bytes(file)); }).find("in the file, but") ==
           std::string::npos;
  };
  EXPECT_FALSE(loads(filters(4, 3, 7, 1), {4, 3, 1, 7}));
  EXPECT_FALSE(loads(filters(1, 1, 7, 1), {1, 1, 1, 7}));
  EXPECT_FALSE(loads(filters(4, 3, 1, 1), {4, 1, 3, 1}));
  EXPECT_FALSE(loads(filters(4, 1, 1, 1), {1, 4, 1, 1}));
  EXPECT_FALSE(loads(Input("x", {1, 1}) + Dense("x", "y"), {1, 2}));
  EXPECT_TRUE(loads(filters(4, 3, 1, 1), {1, 1, 4, 3}));
  EXPECT_TRUE(loads(filters(4, 3, 1, 1), {4, 3}));
  for (const Shape& stored : {Shape{3}, {1, 3, 1, 1}, {1, 1, 1, 3}}) {
    EXPECT_TRUE(loads(Input("x", {1, 3, 2, 2}) + Op("Scale", "x", "y"), stored));
    EXPECT_TRUE(loads(filters(1, 3, 1, 1), stored));
  }
  Net tall = Net::FromMemory(filters(4, 3, 7, 1));
  EXPECT_THAT(ErrorOf([&] { tall.ShareTrainedLayersWith(SeededNet(filters(4, 3, 1, 7))); }),
              HasSubstr("do not have the shapes"));
}

}  // namespace
}  // namespace infer::test
