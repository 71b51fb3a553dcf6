// Rows of picture, class, score, left, top, right and bottom, with positions from 0 to 1.

#include <algorithm>
#include <cmath>
#include <span>

#include "src/vision/shared/box_decoder.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

enum Column { kPicture, kClass, kScore, kLeft, kTop, kRight, kBottom, kColumns };

class ListDecoder final : public BoxDecoder {
 public:
  ListDecoder(const Net& net, const std::string& blob) {
    form_ = {.blobs = {blob}, .suppressed = true};
    const std::size_t writer = WriterOf(net, blob);
    const Params layer = net.layer_params(writer);
    if (net.layers()[writer]->type() == "DetectionOutput") {
      const Params params = layer.block("detection_output_param");
      form_.classes = params.get("num_classes", 0);
      form_.background = params.get("background_label_id", 0);
    }
    // YOLO has no background, but its layers count from 1.
    for (const char* name : {"yolo_detection_output_param", "yolov3_detection_output_param"}) {
      if (layer.has(name)) form_.classes = layer.block(name).get("num_classes", -1) + 1;
    }
  }

  std::vector<Found> Decode(const Outputs& outputs, const Placement& placement,
                            float threshold) const override {
    constexpr float kMostClasses = 1e9F;
    const std::span<const float> values = outputs[0].values;
    const auto width = static_cast<float>(placement.input.size.width);
    const auto height = static_cast<float>(placement.input.size.height);
    std::vector<Found> found;
    for (std::size_t at = 0; at + kColumns <= values.size(); at += kColumns) {
      const std::span row = values.subspan(at, kColumns);
      const bool counts =
          row[kClass] >= 0 && row[kClass] < kMostClasses && row[kScore] >= threshold;
      if (!counts) continue;
      const auto [left, right] = std::minmax(row[kLeft], row[kRight]);
      const auto [top, bottom] = std::minmax(row[kTop], row[kBottom]);
      found.push_back({static_cast<int>(std::lround(row[kClass])),
                       row[kScore],
                       {left * width, top * height, right * width, bottom * height}});
    }
    return found;
  }
};

}  // namespace

DecoderPointer MakeListDecoder(const Net& net, const std::string& blob) {
  return std::make_shared<ListDecoder>(net, blob);
}

}  // namespace infer::vision
