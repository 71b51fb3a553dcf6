#include <vector>

#include "layers/common/fields.hpp"
#include "layers/common/yolo.hpp"

namespace infer::layers::yolov3_detection_output {
namespace {

/// YOLO v3's last layer. Each class has a sigmoid of its own. The `biases` are in pixels: `mask`
/// says which pairs each map has, and `anchors_scale` how many pixels make one of its cells.
class Yolov3DetectionOutput final : public YoloOutput {
 public:
  explicit Yolov3DetectionOutput(const Params& layer)
      : YoloOutput(layer.block("yolov3_detection_output_param"), /*anchors=*/3) {
    const Params params = layer.block("yolov3_detection_output_param");
    maps_ = ReadAtLeast(params, "mask_group_num", 1, 2);
    masks_ = params.list<int>("mask");
    scales_ = ReadPositives(params, "anchors_scale");
    if (std::ssize(masks_) / maps_ < anchors()) {
      params.Fail("mask", fmt::format(R"({} maps need {} "mask" each, but there are {} in all)",
                                      maps_, anchors(), masks_.size()));
    }
    for (const int mask : masks_) {
      if (mask < 0 || mask >= pairs())
        params.Fail("mask", fmt::format(R"("mask" {} is not among the {} pairs of "biases")", mask,
                                        pairs()));
    }
    if (std::ssize(scales_) < maps_) {
      params.Fail("anchors_scale", fmt::format(R"({} maps need as many "anchors_scale", not {})",
                                               maps_, scales_.size()));
    }
    if (params.get("gaussian_box", false))
      params.Fail("gaussian_box", R"("gaussian_box" is not supported)");
  }

 private:
  std::size_t CountMaps(Bottoms bottom) const override {
    if (std::ssize(bottom) != maps_)
      throw Error(
          fmt::format(R"("mask_group_num" is {}, but there are {} bottoms)", maps_, bottom.size()));
    return bottom.size();
  }

  Size AnchorSize(std::size_t map, int anchor) const override {
    const Size pixels = Bias(masks_[map * (masks_.size() / maps_) + anchor]);
    return {pixels.width / scales_[map], pixels.height / scales_[map]};
  }

  void Classify(const Prediction& prediction, std::vector<Candidate>& found) const override {
    const float objectness = prediction.objectness();
    for (int label = 0; label < classes(); ++label) {
      const float score = objectness * Sigmoid(prediction.logit(label));
      if (score > least_score()) found.push_back({score, label});
    }
  }

  int maps_;
  std::vector<int> masks_;
  std::vector<float> scales_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Yolov3DetectionOutput>("Yolov3DetectionOutput"); }

}  // namespace infer::layers::yolov3_detection_output
