#include "tests/dnn/support.hpp"

namespace dnn_test {
namespace {

template <class Library>
class Models : public testing::Test {};
TYPED_TEST_SUITE(Models, Both, );

TYPED_TEST(Models, ClassifyFromFilesOrFromANet) {
  using Classifier = typename TypeParam::ClassificationModel;
  for (Classifier model : {Classifier(kPrototxt, kWeights), Classifier(kWeights, kPrototxt),
                           Classifier(TypeParam::FromCaffe(kPrototxt, kWeights))}) {
    model.setInputScale(0.0111).setInputMean(73);
    const std::pair<int, float> best = model.classify(Picture("bag"));
    EXPECT_EQ(best.first, 8);
    EXPECT_NEAR(best.second, 1, 0.01);
    // The softmax of one 1 and nine zeros.
    EXPECT_NEAR(model.setEnableSoftmaxPostProcessing(true).classify(Picture("bag")).second, 0.232,
                0.003);
  }
}

TYPED_TEST(Models, PreprocessAsBlobFromImage) {
  typename TypeParam::Model model(
      FromText<TypeParam>(Input("x", "1, 3, 4, 4") + Op("y", "Power", "x", "y")));
  cv::Mat picture(20, 30, CV_8UC3);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, 0, 256);
  const cv::Scalar mean(1, 20, 40);
  std::vector<cv::Mat> results;
  for (const bool crop : {false, true}) {
    model.setInputParams(0.5, cv::Size(6, 5), mean, true, crop);
    model.predict(picture, results);
    EXPECT_EQ(Values(results.at(0)),
              Values(cv::dnn::blobFromImage(picture, 0.5, cv::Size(6, 5), mean, true, crop)));
  }
  model.setInputParams(2);
  EXPECT_THAT(ErrorOf([&] { model.predict(picture, results); }),
              HasSubstr("Input size not specified"));
}

TYPED_TEST(Models, Segment) {
  typename TypeParam::SegmentationModel model(
      FromText<TypeParam>(Input("x", "1, 3, 1, 3") + Op("y", "AbsVal", "x", "y")));
  const cv::Mat picture =
      (cv::Mat_<cv::Vec3b>(1, 3) << cv::Vec3b(1, 2, 3), cv::Vec3b(9, 2, 3), cv::Vec3b(1, 5, 3));
  cv::Mat mask;
  model.segment(picture, mask);
  EXPECT_THAT(ShapeOf(mask), ElementsAre(1, 3));
  EXPECT_THAT(std::vector<uchar>(mask), ElementsAre(2, 0, 1));
}

TYPED_TEST(Models, Detect) {
  // The first four pixels are the offsets, and the next two the scores, of one prior box.
  typename TypeParam::Net net = FromText<TypeParam>(
      Input("x", "1, 1, 6, 6") + Op("f", "Flatten", "x", "f") +
      Op("s", "Slice", "f", "l c rest", "slice_param { slice_point: 4 slice_point: 6 }") +
      Op("one", "Pooling", "x", "one", "pooling_param { pool: MAX global_pooling: true }") +
      Op("p", "PriorBox", "one x", "p", "prior_box_param { min_size: 3 variance: 0.1 }") +
      Op("d", "DetectionOutput", "l c p", "d",
         "detection_output_param { num_classes: 2 share_location: true background_label_id: 0 "
         "nms_param { nms_threshold: 0.4 } code_type: CENTER_SIZE keep_top_k: 3 }"));
  typename TypeParam::DetectionModel model(net);
  model.setInputScale(1 / 250.0);
  cv::Mat picture = cv::Mat::zeros(42, 126, CV_8U);
  picture(cv::Rect(105, 0, 21, 7)) = 200;
  std::vector<int> classes;
  Floats scores;
  std::vector<cv::Rect> boxes;
  model.detect(picture, classes, scores, boxes);
  EXPECT_THAT(classes, ElementsAre(1));
  EXPECT_THAT(scores, Near({0.8F}));
  EXPECT_THAT(boxes, ElementsAre(cv::Rect(31, 10, 64, 22)));
  EXPECT_THAT(ShapeOf(net.forward()), ElementsAre(1, 1, 3, 7));
  model.detect(picture, classes, scores, boxes, 0.9F);
  EXPECT_TRUE(boxes.empty());
}

TEST(Model, WithoutANetworkOrWithTheWrongOneSaysSo) {
  infer::dnn::DetectionModel model;
  EXPECT_THAT(ErrorOf([&] { model.setInputCrop(true); }), HasSubstr("no network"));
  model = infer::dnn::DetectionModel(kPrototxt, kWeights);
  std::vector<int> classes;
  Floats scores;
  std::vector<cv::Rect> boxes;
  EXPECT_THAT(ErrorOf([&] { model.detect(Picture("bag"), classes, scores, boxes); }),
              HasSubstr("Unknown output layer type: \"Softmax\""));
  cv::Mat mask;
  infer::dnn::SegmentationModel segmenter(kPrototxt, kWeights);
  EXPECT_THAT(ErrorOf([&] { segmenter.segment(Picture("bag"), mask); }), HasSubstr("not 1x10"));
}

}  // namespace
}  // namespace dnn_test
