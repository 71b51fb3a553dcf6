#include <algorithm>
#include <cmath>

#include "layers/common/yolo.hpp"

namespace infer::layers::yolo_detection_output {
namespace {

/// YOLO v2's last layer. The classes go through a softmax, and only the best one counts. The
/// `biases` are in cells, and serve both maps.
class YoloDetectionOutput final : public YoloOutput {
 public:
  explicit YoloDetectionOutput(const Params& layer)
      : YoloOutput(layer.block("yolo_detection_output_param"), /*anchors=*/5) {
    const Params params = layer.block("yolo_detection_output_param");
    if (pairs() < anchors()) {
      params.Fail("biases", fmt::format(R"({} anchors need as many pairs of "biases", not {})",
                                        anchors(), pairs()));
    }
    params.Ignore({"side", "coords", "label_map_file"});
  }

 private:
  std::size_t CountMaps(Bottoms bottom) const override {
    return std::min<std::size_t>(bottom.size(), 2);
  }
  Size AnchorSize(std::size_t /*map*/, int anchor) const override { return Bias(anchor); }

  void Classify(const Prediction& prediction, std::vector<Candidate>& found) const override {
    int best = 0;
    for (int label = 1; label < classes(); ++label) {
      if (prediction.logit(label) > prediction.logit(best)) best = label;
    }
    double sum = 0;
    for (int label = 0; label < classes(); ++label)
      sum += std::exp(prediction.logit(label) - prediction.logit(best));
    const auto score = static_cast<float>(prediction.objectness() / sum);
    if (score >= least_score()) found.push_back({score, best});
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<YoloDetectionOutput>("YoloDetectionOutput"); }

}  // namespace infer::layers::yolo_detection_output
