#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>

#include "tests/dnn/support.hpp"

namespace dnn_test {
namespace {

template <class Library>
class Importer : public testing::Test {};
TYPED_TEST_SUITE(Importer, Both, );

cv::Mat TwoPictures() {
  const std::vector<cv::Mat> pictures = {Picture("sneaker"), Picture("bag")};
  return infer::dnn::blobFromImages(pictures, 0.0111, cv::Size(28, 28), 73);
}

template <class Net>
cv::Mat Scores(Net net, const cv::String& layer = "") {
  net.setInput(TwoPictures());
  return net.forward(layer).clone();
}

std::vector<uchar> Contents(const char* file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), std::istreambuf_iterator<char>()};
}

TEST(BesideOpenCv, HasItsLayersAndItsAnswers) {
  const infer::dnn::Net ours = infer::dnn::readNetFromCaffe(kPrototxt, kWeights);
  cv::dnn::Net theirs = cv::dnn::readNetFromCaffe(kPrototxt, kWeights);
  theirs.enableFusion(false);  // Or else it gives a later layer's value for one that is fused.
  ASSERT_EQ(ours.getLayerNames(), theirs.getLayerNames());
  EXPECT_EQ(ours.getUnconnectedOutLayers(), theirs.getUnconnectedOutLayers());
  EXPECT_EQ(ours.getUnconnectedOutLayersNames(), theirs.getUnconnectedOutLayersNames());
  Names our_types;
  Names their_types;
  ours.getLayerTypes(our_types);
  theirs.getLayerTypes(their_types);
  EXPECT_EQ(our_types, their_types);
  EXPECT_EQ(ours.getLayersCount("Convolution"), theirs.getLayersCount("Convolution"));
  const Shape input = {2, 1, 28, 28};
  EXPECT_EQ(ours.getFLOPS(input), theirs.getFLOPS(input));
  for (const cv::String& name : theirs.getLayerNames()) {
    SCOPED_TRACE(name);
    const int id = theirs.getLayerId(name);
    EXPECT_EQ(ours.getLayerId(name), id);
    EXPECT_EQ(ours.getLayer(id)->name, name);
    EXPECT_EQ(ours.getLayer(name)->type, theirs.getLayer(id)->type);
    EXPECT_EQ(ours.getFLOPS(id, input), theirs.getFLOPS(id, input));
    const cv::Mat expected = Scores(theirs, name);
    const cv::Mat got = Scores(ours, name);
    ASSERT_EQ(ShapeOf(got), ShapeOf(expected));
    EXPECT_LT(cv::norm(got, expected, cv::NORM_INF), 1e-4 * cv::norm(expected, cv::NORM_INF));
  }
}

TYPED_TEST(Importer, ReadsPathsInEitherOrderAndBuffers) {
  const std::vector<uchar> text = Contents(kPrototxt);
  const std::vector<uchar> binary = Contents(kWeights);
  const Floats expected = Values(Scores(OpenCv::FromCaffe(kPrototxt, kWeights)));
  for (const typename TypeParam::Net& net :
       {TypeParam::FromCaffe(text, binary), TypeParam::Read(kPrototxt, kWeights),
        TypeParam::Read(kWeights, kPrototxt), TypeParam::Read("Caffe", binary, text)}) {
    EXPECT_FALSE(net.empty());
    EXPECT_THAT(Values(Scores(net)), Near(expected));
  }
}

TYPED_TEST(Importer, ANetIsAHandle) {
  typename TypeParam::Net net;
  EXPECT_TRUE(net.empty());
  net = FromText<TypeParam>(Input("x") + Op("y", "AbsVal", "x", "y"));
  typename TypeParam::Net copy = net;
  copy.setInput(Blob({1, 2}, {-1, 2}));
  EXPECT_THAT(Values(net.forward()), ElementsAre(1, 2));
}

TYPED_TEST(Importer, AnInputIsConvertedAndSetsTheShape) {
  for (const char* dims : {"1, 1, 1, 1", "0, 0, 0, 0", "-1, 2, -1, -1"}) {
    auto net = FromText<TypeParam>(Input("x", dims) + Op("y", "AbsVal", "x", "y"));
    cv::Mat bytes(Shape{1, 2, 1, 2}, CV_8U, cv::Scalar(5));
    net.setInput(bytes, "x", 2, cv::Scalar(1, 2));
    bytes = 0;
    const cv::Mat result = net.forward();
    EXPECT_THAT(ShapeOf(result), ElementsAre(1, 2, 1, 2));
    EXPECT_THAT(Values(result), ElementsAre(8, 8, 6, 6));
  }
}

TYPED_TEST(Importer, AnInputMayBePartOfAMat) {
  auto net = FromText<TypeParam>(Input("x") + Op("y", "AbsVal", "x", "y"));
  net.setInput(Blob({2, 3}, {1, -2, 3, 4, -5, 6}).colRange(1, 3));
  EXPECT_THAT(Values(net.forward()), ElementsAre(2, 3, 5, 6));
}

TYPED_TEST(Importer, HasEveryFormOfForward) {
  auto net = FromText<TypeParam>(Input("x") +
                                 Op("s", "Slice", "x", "a b", "slice_param { slice_point: 1 }") +
                                 Op("y", "AbsVal", "b", "y"));
  cv::UMat input;
  Blob({1, 3}, {1, -2, 3}).copyTo(input);
  net.setInput(input);
  cv::Mat one;
  net.forward(one, "s");
  EXPECT_THAT(Values(one), ElementsAre(1));
  std::vector<cv::Mat> several;
  net.forward(several, "s");
  ASSERT_EQ(several.size(), 2U);
  EXPECT_THAT(Values(several[1]), ElementsAre(-2, 3));
  net.forward(several, Names{"y", "s"});
  ASSERT_EQ(several.size(), 2U);
  EXPECT_THAT(Values(several[0]), ElementsAre(2, 3));
  EXPECT_THAT(Values(several[1]), ElementsAre(1));
  std::vector<std::vector<cv::Mat>> all;
  net.forward(all, Names{"s"});
  ASSERT_EQ(all.at(0).size(), 2U);
  EXPECT_THAT(Values(all[0][1]), ElementsAre(-2, 3));
  std::vector<cv::UMat> on_device;
  net.forward(on_device);
  EXPECT_THAT(Values(on_device.at(0).getMat(cv::ACCESS_READ)), ElementsAre(2, 3));
}

TYPED_TEST(Importer, AResultOutlivesItsMat) {
  auto net = FromText<TypeParam>(Input("x") + Op("y", "AbsVal", "x", "y"));
  net.setInput(Blob({1, 2}, {-1, 2}));
  cv::Mat result = net.forward();
  ASSERT_GT(result.u->refcount, 1);
  const cv::Mat view(1, 2, CV_32F, result.data);
  result.release();
  EXPECT_THAT(Values(view), ElementsAre(1, 2));
}

TYPED_TEST(Importer, LayerZeroNamesTheInputs) {
  const auto net = FromText<TypeParam>(Input("x") + Input("im_info") + Op("y", "AbsVal", "x", "y"));
  EXPECT_EQ(net.getLayer(0)->outputNameToIndex("im_info"), 1);
  EXPECT_EQ(net.getLayer(0)->outputNameToIndex("y"), -1);
  EXPECT_EQ(net.getLayerId("x"), -1);
  EXPECT_EQ(net.getLayer(net.getLayerNames().size())->name, "y");
}

TYPED_TEST(Importer, LayersAreFilledByHandAndSilencePassesThrough) {
  auto net = FromText<TypeParam>(
      Input("x", "1, 2, 1, 1") + Op("s", "Scale", "x", "s") +
      Op("conv", "Convolution", "s", "c", "convolution_param { num_output: 1 kernel_size: 1 }") +
      Op("end", "Silence", "c", ""));
  net.getLayer("s")->blobs.emplace_back(1, 2, CV_32F, cv::Scalar(3));
  net.getLayer(net.getLayerId("c"))->blobs.push_back(Blob({1, 2, 1, 1}, {1, 10}));
  net.setInput(Blob({1, 2, 1, 1}, {2, 4}));
  EXPECT_THAT(Values(net.forward()), ElementsAre(126));
}

TEST(Weights, CanBeChangedAtAnyTime) {
  infer::dnn::Net net = infer::dnn::readNetFromCaffe(kPrototxt, kWeights);
  EXPECT_EQ(Values(net.getParam("conv1")),
            Values(cv::dnn::readNetFromCaffe(kPrototxt, kWeights).getParam("conv1")));
  const cv::Mat before = Scores(net, "logits");
  cv::Mat bias = net.getParam("logits", 1);
  for (const int step : {1, 2}) {
    bias += 1;
    EXPECT_THAT(Values(Scores(net, "logits")), Near(Values(before + step)));
  }
  net.setParam("logits", 1, bias - 2);
  EXPECT_THAT(Values(Scores(net, "logits")), Near(Values(before)));
  EXPECT_THAT(ErrorOf([&] { net.getParam("logits", 2); }), HasSubstr("has no blob 2"));
  net.setParam("logits", 1, Blob({1, 2}, {1, 2}));
  EXPECT_THAT(ErrorOf([&] { net.forward(); }), HasSubstr("\"logits\" was given blobs of shapes"));
}

TYPED_TEST(Importer, BroadcastsAFactorForEachChannel) {
  for (const std::string& layer :
       {Op("y", "Scale", "x s", "y", "scale_param { axis: 0 }"),
        Op("y", "Eltwise", "x s", "y", "eltwise_param { operation: PROD }")}) {
    auto net = FromText<TypeParam>(Input("x", "1, 2, 1, 2") + Input("s", "1, 2, 1, 1") + layer);
    net.setInput(Blob({1, 2, 1, 2}, {1, 2, 3, 4}), "x");
    net.setInput(Blob({1, 2, 1, 1}, {10, 100}), "s");
    EXPECT_THAT(Values(net.forward()), ElementsAre(10, 20, 300, 400));
  }
}

TYPED_TEST(Importer, TimesTheLayers) {
  auto net = TypeParam::FromCaffe(kPrototxt, kWeights);
  const std::int64_t start = cv::getTickCount();
  Scores(net);
  const std::int64_t elapsed = cv::getTickCount() - start;
  std::vector<double> times;
  const std::int64_t total = net.getPerfProfile(times);
  ASSERT_EQ(times.size(), net.getLayerNames().size());
  EXPECT_LE(total, elapsed);
  EXPECT_NEAR(std::accumulate(times.begin(), times.end(), 0.0), total, 2);
  EXPECT_GT(times[net.getLayerId("conv2") - 1], 0);
}

TYPED_TEST(Importer, ErrorsAreOpenCvs) {
  auto net = TypeParam::FromCaffe(kPrototxt, kWeights);
  EXPECT_THROW(TypeParam::FromCaffe("/no/file"), cv::Exception);
  EXPECT_THROW(TypeParam::FromCaffe(kWeights, kPrototxt), cv::Exception);
  EXPECT_THROW(TypeParam::Read("/no/file.onnx"), cv::Exception);
  EXPECT_THROW(net.setInput(TwoPictures(), "absent"), cv::Exception);
  EXPECT_THROW(net.getLayer(99), cv::Exception);
  EXPECT_THROW(Scores(net, "absent"), cv::Exception);
  EXPECT_THROW(Scores(FromText<TypeParam>(Input("x") + Op("y", "Unheard", "x", "y"))),
               cv::Exception);
}

TEST(Errors, SayWhatIsWrong) {
  infer::dnn::Net net = infer::dnn::readNetFromCaffe(kPrototxt, kWeights);
  EXPECT_THAT(ErrorOf([&] { net.forward(); }), HasSubstr("not been called for ['data']"));
  EXPECT_THAT(ErrorOf([&] { net.forward("logit"); }), HasSubstr("did you mean \"logits\""));
  EXPECT_THAT(ErrorOf([&] { net.forward("_input"); }), HasSubstr("computes no result"));
  EXPECT_THAT(ErrorOf([&] { net.setInput(cv::Mat()); }), HasSubstr("empty"));
  EXPECT_THAT(ErrorOf([&] { net.setInput(cv::Mat(2, 2, CV_8UC3)); }), HasSubstr("blobFromImage"));
  EXPECT_THAT(ErrorOf([&] { net.forwardAsync(); }), HasSubstr("Caffe model"));
  EXPECT_THAT(ShapeOf(Scores(net)), ElementsAre(2, 10));
}

TEST(OtherModels, StayWithOpenCv) {
  const std::string text = "[net]\nwidth=2\nheight=2\nchannels=1\n[maxpool]\nsize=2\nstride=2\n";
  infer::dnn::Net net = infer::dnn::readNet("darknet", std::vector<uchar>(),
                                            std::vector<uchar>(text.begin(), text.end()));
  net.setInput(Blob({1, 1, 2, 2}, {1, 4, 3, 2}));
  EXPECT_THAT(Values(net.forward()), ElementsAre(4));
  EXPECT_EQ(net.getLayerNames(), net.opencvNet().getLayerNames());
  infer::dnn::ClassificationModel model(net);
  model.setInputParams(2, cv::Size(2, 2));
  EXPECT_EQ(model.classify(cv::Mat(2, 2, CV_8U, cv::Scalar(3))), std::make_pair(0, 6.0F));
}

/// Runs in a process of its own, as a process looks for GPUs only once.
void ForwardOnCuda(const char* module) {
  setenv("INFER_CUDA_MODULE", module, 1);
  setenv("INFER_TUNING_CACHE", "", 1);
  unsetenv("INFER_DEVICE");
  infer::dnn::Net net = infer::dnn::readNetFromCaffe(kPrototxt, kWeights);
  const cv::Mat on_cpu = Scores(net);
  net.setPreferableBackend(infer::dnn::DNN_BACKEND_CUDA);
  net.setPreferableTarget(infer::dnn::DNN_TARGET_CUDA);
  try {
    std::exit(cv::norm(net.forward(), on_cpu) < 1e-4 ? 0 : 2);
  } catch (const cv::Exception& error) {
    std::cerr << error.what();
    std::exit(1);
  }
}

TEST(Targets, CudaRunsOnTheGpuOrSaysWhyNot) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(ForwardOnCuda(INFER_STAND_IN), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(ForwardOnCuda("/no/module.so"), testing::ExitedWithCode(1), "INFER_DEVICE=cpu");
}

TEST(Targets, AnyOtherRunsOnTheCpuWithAWarning) {
  infer::dnn::Net net = infer::dnn::readNetFromCaffe(kPrototxt, kWeights);
  testing::internal::CaptureStderr();
  net.setPreferableTarget(infer::dnn::DNN_TARGET_OPENCL);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("running on the CPU"));
  EXPECT_THAT(ShapeOf(Scores(net)), ElementsAre(2, 10));
}

}  // namespace
}  // namespace dnn_test
