// The detection layers of forks other than SSD's and Faster R-CNN's, on examples that were worked
// out by hand.

#include <cmath>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

std::string Priors(std::string_view type, std::string_view fields) {
  return Input("map", {1, 1, 1, 1}) + Input("picture", {1, 1, 2, 4}) +
         Op(type, "map picture", "y", fmt::format("prior_box_param {{ {} variance: 1 }}", fields));
}

TEST(PriorBox, ComesTwiceIfDenser) {
  ExpectGives({Priors("PriorBox", "min_size: 2 denser_prior_boxes: true"),
               {{0}, Floats(8)},
               {},
               {1, 2, 8},
               {0.25, 0, 0.75, 1, 0.25, 0.5, 0.75, 1.5, 1, 1, 1, 1, 1, 1, 1, 1}});
}

TEST(PriorBoxClustered, ListsItsSizes) {
  ExpectGives({Priors("PriorBoxClustered", "width: [2, 8] height: [1, 2] clip: true"),
               {{0}, Floats(8)},
               {},
               {1, 2, 8},
               {0.25, 0.25, 0.75, 0.75, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}});
  EXPECT_THAT(ErrorOfLoading(Priors("PriorBoxClustered", "width: [2, 8] height: 1")),
              HasSubstr(R"(a "height" for each)"));
}

std::string Regions(std::string_view type, const Shape& map, std::string_view fields) {
  return Input("x", map) + Input("rois", {1, 5}) +
         Op(type, "x rois", "y", fmt::format("roi_pooling_param {{ {} }}", fields));
}

TEST(RoiPooling, GrowsTheRegionByItsPadRatio) {
  const auto expect = [](std::string_view ratio, float y) {
    ExpectGives({Regions("ROIPooling", {1, 1, 1, 5},
                         fmt::format("pooled_h: 1 pooled_w: 1 pad_ratio: {}", ratio)),
                 {Ramp(5), {0, 1, 0, 2, 0}},
                 {},
                 {1, 1, 1, 1},
                 {y}});
  };
  expect("0", 2);
  expect("0.5", 3);
}

TEST(RoiAlign, SamplesTheCornersOfItsBins) {
  const std::string net = Regions("ROIAlign", {1, 1, 2, 3}, "pooled_h: 1 pooled_w: 2");
  ExpectGives({net, {Ramp(6), {0, 1, 0.5, 4, 1.5}}, {}, {1, 1, 2, 3}, {0.5, 2, 0, 3.5, 5, 0}});
  ExpectGives({net, {Ramp(6), {0, 1, 1, 1, 2}}, {}, {1, 1, 2, 3}, Floats(6)});
  EXPECT_THAT(ErrorOfLoading(Input("x", {1, 1, 2, 2}) + Input("r", {1, 5}) +
                             Op("ROIAlign", "x r", "y", "roi_align_param { pooled_h: 1 }")),
              HasSubstr("another fork's ROIAlign"));
}

constexpr std::string_view kYolo2 =
    "yolo_detection_output_param { num_classes: 2 num_box: 1 biases: [1, 0.5] "
    "confidence_threshold: 0.3 }";
constexpr std::string_view kYolo3 = R"(yolov3_detection_output_param { num_classes: 2 num_box: 1
    biases: [9, 9, 8, 4] mask: 1 anchors_scale: 8 mask_group_num: 1 confidence_threshold: 0.3 })";

TEST(Yolo, FindsEachPicturesBoxesOnAMapThatIsNotSquare) {
  // For each picture: x, y, width, height, objectness and two classes, for two cells each.
  const float odds = std::log(3.0F);
  const Floats x = {0, 0, 0, 0, 0, 0, 0, 0, 99, -99, 0,    0, odds, 0,  //
                    0, 0, 0, 0, 0, 0, 0, 0, 99, -99, odds, 0, 0,    0};
  const Floats rows = {0, 2, 0.75, 0, 0.25, 0.5, 0.75, 1, 1, 0.75, 0, 0.25, 0.5, 0.75};
  const std::string input = Input("x", {2, 7, 1, 2});
  ExpectGives({input + Op("YoloDetectionOutput", "x", "y", kYolo2), {x}, {}, {1, 1, 2, 7}, rows});
  ExpectGives({input + Op("Yolov3DetectionOutput", "x", "y", kYolo3), {x}, {}, {1, 1, 2, 7}, rows});
}

TEST(Yolo, GivesARowOfMinusOneForEachPictureIfItFindsNothing) {
  ExpectGives({Input("x", {2, 7, 1, 1}) + Op("Yolov3DetectionOutput", "x", "y", kYolo3),
               {Floats(14, -9)},
               {},
               {1, 1, 2, 7},
               {0, -1, -1, -1, -1, -1, -1, 1, -1, -1, -1, -1, -1, -1}});
}

TEST(Yolo, RefusesWhatDoesNotFitItsAnchors) {
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1, 8, 1, 1}) + Op("YoloDetectionOutput", "x", "y", kYolo2)),
      HasSubstr("7 channels"));
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1, 7, 1, 1}) + Op("Yolov3DetectionOutput", "x x", "y", kYolo3)),
      HasSubstr(R"("mask_group_num" is 1, but there are 2 bottoms)"));
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1, 7, 1, 1}) + Op("Yolov3DetectionOutput", "x", "y",
                                                   "yolov3_detection_output_param { num_classes: 2 "
                                                   "num_box: 1 mask: [0, 1] biases: [1, 1] }")),
      HasSubstr(R"("mask" 1 is not among the 1 pairs)"));
}

}  // namespace
}  // namespace infer::test
