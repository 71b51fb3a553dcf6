#include "tests/dnn/support.hpp"

namespace dnn_test {
namespace {

/// y = (x + offsets[0]) * factor + offsets[1], as one row.
class Affine : public infer::dnn::Layer {
 public:
  explicit Affine(const infer::dnn::LayerParams& params)
      : Layer(params), offsets_(params.get("offset")), factor_(params.get<float>("factor", 1)) {}

  static cv::Ptr<Layer> create(infer::dnn::LayerParams& params) {
    return cv::makePtr<Affine>(params);
  }

  bool getMemoryShapes(const std::vector<Shape>& inputs, int /*required*/,
                       std::vector<Shape>& outputs, std::vector<Shape>& internals) const override {
    outputs = internals = {{1, inputs[0][0] * inputs[0][1]}};
    return false;
  }

  void forward(cv::InputArrayOfArrays inputs, cv::OutputArrayOfArrays outputs,
               cv::OutputArrayOfArrays internals) override {
    const cv::Mat sum = internals.getMat(0);
    cv::add(inputs.getMat(0).reshape(1, 1), offsets_.get<int>(0), sum);
    sum.convertTo(outputs.getMat(0), CV_32F, factor_, offsets_.get<int>(1));
  }

 private:
  infer::dnn::DictValue offsets_;
  float factor_;
};

CV_DNN_REGISTER_LAYER_CLASS_STATIC(StaticAffine, Affine)

template <class Library>
Floats RunLayer(const std::string& type, const std::string& fields) {
  auto net = FromText<Library>(Input("x") + Op("y", type, "x", "y", fields));
  net.setInput(Blob({2, 1}, {1, 2}));
  return Values(net.forward());
}

template <class Library>
class CustomLayer : public testing::Test {};
TYPED_TEST_SUITE(CustomLayer, Both, );

TYPED_TEST(CustomLayer, ReplacesATypeUntilItIsUnregistered) {
  const std::string fields = "crop_param { offset: 3 offset: 100 }";
  CV_DNN_REGISTER_LAYER_CLASS(AbsVal, Affine)
  EXPECT_THAT(RunLayer<TypeParam>("AbsVal", fields), ElementsAre(104, 105));
  infer::dnn::LayerFactory::unregisterLayer("AbsVal");
  EXPECT_THAT(RunLayer<TypeParam>("AbsVal", ""), ElementsAre(1, 2));
}

TEST(CustomLayers, GetFieldsThatCaffeDoesNotHave) {
  EXPECT_THAT(RunLayer<Infer>("StaticAffine", "my_param { offset: [1, 2] more { factor: 0.5f } }"),
              ElementsAre(3, 3.5));
}

TEST(CustomLayers, TheirErrorsGetALocation) {
  EXPECT_THAT(ErrorOf([] { RunLayer<Infer>("StaticAffine", ""); }),
              testing::AllOf(HasSubstr("<prototxt>:2: layer \"y\""), HasSubstr("offset")));
}

}  // namespace
}  // namespace dnn_test
