// Forks' layers that no conformance case covers. Each fork's own code computed the expected values.

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

TEST(AsItsFork, BoxGroupOutput) {
  ExpectGives({Input("a", {2, 1, 2, 2}) + Input("b", {2, 4, 2, 2}) +
                   Op("BoxGroupOutput", "a b", "first y",
                      "box_group_output_param { box_group_param { stride: 16 field_w: [20, "
                      "30] field_h: [30, 12] } fg_thr: 0.5 iou_thr: 0.3 min_size: 5 } "
                      "bbox_reg_param { bbox_mean: [0.1, 0, -0.1, 0] bbox_std: [0.1, 0.1, "
                      "0.2, 0.3] } "),
               {{0.9F, 0.15F, 0.45F, 0.6F, 0.2F, 0.3F, 0.35F, 0.05F}, Scores(32, 7)},
               {},
               {3, 6, 1, 1},
               {0, 17.94299F, 16.57083F, 32, 27.12917F, 0.95F, 0, 2.094038F, 0.4207282F, 25.65596F,
                11.87927F, 0.8F, 0, 0, 20.30509F, 27.42751F, 28.19491F, 0.65F}});
  ExpectGives({Input("a", {2, 1, 2, 2}) + Input("b", {2, 4, 2, 2}) +
                   Op("BoxGroupOutput", "a b", "y",
                      "box_group_output_param { box_group_param { stride: 16 field_w: [20, "
                      "30] field_h: [30, 12] } nms_type: \"IOMU\" max_nms_num: 5 "
                      "max_post_nms_num: 2 field_whr: 3 min_size: 5 } "),
               {{0.9F, 0.15F, 0.45F, 0.6F, 0.2F, 0.3F, 0.35F, 0.05F}, Scores(32, 5)},
               {},
               {1, 5, 1, 1},
               {0, 0, 5.297999F, 32, 29.702F}});
  ExpectGives({Input("a", {2, 1, 2, 2}) + Input("b", {2, 4, 2, 2}) +
                   Op("BoxGroupOutput", "a b", "y",
                      "box_group_output_param { box_group_param { stride: 16 field_w: [20, "
                      "30] field_h: [30, 12] } fg_thr: 2 } "),
               {{0.9F, 0.15F, 0.45F, 0.6F, 0.2F, 0.3F, 0.35F, 0.05F}, Scores(32, 5)},
               {},
               {1, 5, 1, 1},
               {0, 1, 1, 10, 10}});
}

TEST(AsItsFork, DecodeBBox) {
  ExpectGives({Input("a", {3, 8}) + Input("b", {3, 5}) +
                   Op("DecodeBBox", "a b", "y",
                      "bbox_reg_param { bbox_mean: [0.1, 0, -0.1, 0] bbox_std: [0.1, 0.1, "
                      "0.2, 0.3] } "),
               {Scores(24, 7), {0, 10, 20, 59, 49, 1, 5, 5, 204, 104, 0, 30, 30, 20, 40}},
               {},
               {3, 5, 1, 1},
               {0, 8.620726F, 24.26273F, 62.87927F, 45.48727F, 1, 55.14838F, 14.85579F, 213.8516F,
                121.6442F, 0, 30.22642F, 31.58404F, 19.99858F, 37.86596F}});
}

TEST(AsItsFork, ScaleRoute) {
  ExpectGives(
      {Input("a", {3, 5}) + Op("ScaleRoute", "a", "y", "scale_route_param { high_scale: 112 }"),
       {{0, 10, 20, 59, 49, 1, 5, 5, 204, 104, 0, 30, 30, 20, 40}},
       {},
       {2, 5, 1, 1},
       {0, 10, 20, 59, 49, 0, 30, 30, 20, 40}});
  ExpectGives({Input("a", {3, 5}) + Op("ScaleRoute", "a", "y",
                                       "scale_route_param { low_scale: 112 high_scale: 224 }"),
               {{0, 10, 20, 59, 49, 1, 5, 5, 204, 104, 0, 30, 30, 20, 40}},
               {},
               {1, 5, 1, 1},
               {1, 5, 5, 204, 104}});
  ExpectGives(
      {Input("a", {3, 5}) + Op("ScaleRoute", "a", "y", "scale_route_param { low_scale: 448 }"),
       {{0, 10, 20, 59, 49, 1, 5, 5, 204, 104, 0, 30, 30, 20, 40}},
       {},
       {1, 5, 1, 1},
       {1, 5, 5, 204, 104}});
  ExpectGives({Input("a", {3, 5}) + Input("b", {3, 2}) +
                   Op("ScaleRoute", "a b", "first y", "scale_route_param { high_scale: 112 }"),
               {{0, 10, 20, 59, 49, 1, 5, 5, 204, 104, 0, 30, 30, 20, 40}, Scores(6, 7)},
               {},
               {2, 2, 1, 1},
               {-1.375F, -0.5F, -0.75F, 0.125F}});
}

TEST(AsItsFork, RoiWarping) {
  ExpectGives({Input("a", {2, 1, 4, 5}) + Input("b", {3, 5}) +
                   Op("ROIWarping", "a b", "y",
                      "roi_warping_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.25 }"),
               {Scores(40, 7), {1, 3, 2, 17, 13, 0, -9, 9, 26, 30, 0, 8, 8, 2, 2}},
               {},
               {3, 1, 2, 3},
               {1.25F, -0.75F, 0.125F, -0.125F, 0.75F, -1.25F, 0, -0.375F, -0.625F, 0, 0, 0, 0.5F,
                0.5F, 0.5F, 0.5F, 0.5F, 0.5F}});
}

TEST(AsItsFork, MaskPooling) {
  ExpectGives({Input("a", {2, 2, 1, 2}) + Input("b", {2, 1, 1, 2}) + Op("MaskPooling", "a b", "y"),
               {Scores(8, 7), Scores(4, 5)},
               {},
               {2, 2, 1, 2},
               {1.890625F, 0.375F, -0.515625F, -0.9375F, 0.09375F, 0.0625F, -0.125F, -0.5F}});
}

TEST(AsItsFork, Insanity) {
  ExpectGives({Input("a", {1, 4}) + Op("Insanity", "a", "y"),
               {Scores(4, 7)},
               {},
               {1, 4},
               {-0.1906155F, -0.06931472F, 0.375F, 1.25F}});
  ExpectGives({Input("a", {1, 4}) + Op("Insanity", "a", "y", "insanity_param { lb: 3 ub: 8 }"),
               {Scores(4, 7)},
               {},
               {1, 4},
               {-0.269728F, -0.09808292F, 0.375F, 1.25F}});
}

TEST(AsItsFork, CropCenter) {
  ExpectGives({Input("a", {1, 3, 4, 7}) +
                   Op("CropCenter", "a", "y", "crop_center_param { crop_size: [0, 1, 1, 2] }"),
               {Scores(84, 7)},
               {},
               {1, 1, 2, 3},
               {-0.625F, 0.25F, 1.125F, -0.25F, 0.625F, -1.375F}});
}

TEST(AsItsFork, ContinuationIndicatorWithABottom) {
  ExpectGives({Input("a", {5, 2}) + Op("ContinuationIndicator", "a", "y",
                                       "continuation_indicator_param { time_step: 3 axis: 1 }"),
               {Floats(10)},
               {},
               {3, 2},
               {0, 0, 1, 1, 1, 1}});
}

TEST(AsItsFork, NormalizeWithoutParameters) {
  const ScopedEnv fork("INFER_FORK", "caffe-windows");
  ExpectGives({Input("a", {2, 3}) + Op("Normalize", "a", "y"),
               {Scores(6, 7)},
               {},
               {2, 3, 1, 1},
               {-0.9103662F, -0.3310423F, 0.2482817F, 0.8543575F, -0.5126145F, 0.08543575F}});
  ExpectGives({Input("a", {2, 3}) + Op("Normalize", "a", "first y"),
               {Scores(6, 7)},
               {},
               {2, 1, 1, 1},
               {1.510381F, 1.463088F}});
}

TEST(AsItsFork, BnWithAnInverseDeviation) {
  const ScopedEnv fork("INFER_FORK", "dgd");
  ExpectGives(
      {Input("a", {2, 2, 1, 2}) + Op("BN", "a", "y", "bn_param { slope_filler { value: 1 } }"),
       {Scores(8, 7)},
       {{2, 3}, {1, -1}, {0.5F, 0.25F}, {4, 0.5F}},
       {2, 2, 1, 2},
       {-14, -7, -0.8125F, 0.5F, -9, -2, 0.125F, -2.875F}});
}

TEST(AsItsFork, FaceBoxesPriors) {
  const ScopedEnv fork("INFER_FORK", "faceboxes");
  ExpectGives(
      {Input("a", {1, 1, 1, 1}) + Input("b", {1, 1, 8, 4}) +
           Op("PriorBox", "a b", "y",
              "prior_box_param { min_size: [32, 64, 128] step: 32 variance: 0.5 }"),
       {Floats(1), Floats(32)},
       {},
       {1, 2, 84},
       {-3.875F,  -1.9375F, 3.875F,   1.9375F,  -1.875F,  -1.9375F, 5.875F,   1.9375F,  0.125F,
        -1.9375F, 7.875F,   1.9375F,  2.125F,   -1.9375F, 9.875F,   1.9375F,  -3.875F,  -0.9375F,
        3.875F,   2.9375F,  -1.875F,  -0.9375F, 5.875F,   2.9375F,  0.125F,   -0.9375F, 7.875F,
        2.9375F,  2.125F,   -0.9375F, 9.875F,   2.9375F,  -3.875F,  0.0625F,  3.875F,   3.9375F,
        -1.875F,  0.0625F,  5.875F,   3.9375F,  0.125F,   0.0625F,  7.875F,   3.9375F,  2.125F,
        0.0625F,  9.875F,   3.9375F,  -3.875F,  1.0625F,  3.875F,   4.9375F,  -1.875F,  1.0625F,
        5.875F,   4.9375F,  0.125F,   1.0625F,  7.875F,   4.9375F,  2.125F,   1.0625F,  9.875F,
        4.9375F,  -7.875F,  -3.9375F, 7.875F,   3.9375F,  -3.875F,  -3.9375F, 11.875F,  3.9375F,
        -7.875F,  -1.9375F, 7.875F,   5.9375F,  -3.875F,  -1.9375F, 11.875F,  5.9375F,  -11.875F,
        -5.9375F, 19.875F,  9.9375F,  0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F,
        0.5F,     0.5F,     0.5F,     0.5F,     0.5F,     0.5F}});
}

TEST(AsItsFork, TextBoxesPriors) {
  const ScopedEnv fork("INFER_FORK", "textboxes");
  ExpectGives({Input("a", {1, 1, 1, 1}) + Input("b", {1, 1, 10, 8}) +
                   Op("PriorBox", "a b", "y",
                      "prior_box_param { min_size: 4.5 aspect_ratio: 5 flip: false }"),
               {Floats(1), Floats(80)},
               {},
               {1, 2, 16},
               {0.21875F, 0.275F,     0.78125F, 0.725F,     0.21875F, 0.775F,     0.78125F, 1,
                0,        0.3993769F, 1,        0.6006231F, 0,        0.8993769F, 1,        1,
                0.1F,     0.1F,       0.1F,     0.1F,       0.1F,     0.1F,       0.1F,     0.1F,
                0.1F,     0.1F,       0.1F,     0.1F,       0.1F,     0.1F,       0.1F,     0.1F}});
}

TEST(AsItsFork, DarknetPooling) {
  const ScopedEnv fork("INFER_FORK", "darknet2caffe");
  ExpectGives({Input("a", {1, 1, 2, 3}) +
                   Op("Pooling", "a", "y", "pooling_param { kernel_size: 2 stride: 1 }"),
               {Scores(6, 7)},
               {},
               {1, 1, 2, 3},
               {1.25F, 0.375F, 0.375F, 1.25F, 0.125F, 0.125F}});
  ExpectGives({Input("a", {1, 1, 2, 4}) +
                   Op("Pooling", "a", "y", "pooling_param { kernel_size: 2 stride: 2 }"),
               {Scores(8, 7)},
               {},
               {1, 1, 1, 2},
               {0.125F, 1.25F}});
}

}  // namespace
}  // namespace infer::test
