// YOLO v2 and v3, as converted from Darknet without their last layers. On each map, each anchor has
// the channels x, y, width, height, objectness, and one for each class.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/vision/shared/box_decoder.hpp"

namespace infer::vision {
namespace {

constexpr int kFirstClass = 5;

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

/// The channels of one anchor in one cell.
struct Channels {
  const float* first;
  std::ptrdiff_t step;

  float operator[](int channel) const { return first[channel * step]; }
};

class YoloDecoder final : public BoxDecoder {
 public:
  YoloDecoder(const Net& net, std::vector<std::string> blobs, BoxDecoding decoding)
      : decoding_(std::move(decoding)), is_v2_(decoding_.format == BoxFormat::kYoloV2) {
    const std::string name = is_v2_ ? "YOLO v2" : "YOLO v3";
    const int channels =
        net.blob_by_name(blobs[0])->num_axes() == 4 ? net.blob_by_name(blobs[0])->channels() : 0;
    const auto is_head = [&](const std::string& blob) {
      const Blob& map = *net.blob_by_name(blob);
      return map.num_axes() == 4 && map.channels() == channels && channels > kFirstClass;
    };
    if (!std::ranges::all_of(blobs, is_head))
      FailToDecode(net, blobs, name, "maps with the same 6 or more channels");

    const std::size_t numbers = decoding_.anchors.size();
    anchors_ = static_cast<int>(numbers / 2 / blobs.size());
    if (anchors_ == 0 || numbers % (2 * blobs.size()) != 0 || channels % anchors_ != 0 ||
        channels / anchors_ <= kFirstClass) {
      throw Error(fmt::format(
          "{} numbers for anchors do not fit {} map{} of {} channels; give the `anchors` of this "
          "model's Darknet .cfg file, with -anchors or in its settings",
          numbers, blobs.size(), blobs.size() == 1 ? "" : "s", channels));
    }
    std::ranges::sort(blobs, {}, [&](const std::string& blob) {
      return std::pair(-net.blob_by_name(blob)->count(2), blob);
    });
    form_ = {.name = name,
             .blobs = std::move(blobs),
             .classes = channels / anchors_ - kFirstClass,
             .background = -1};
  }

  std::vector<Found> Decode(const Outputs& outputs, const Placement& placement,
                            float threshold) const override {
    std::vector<Found> found;
    const float* size = decoding_.anchors.data();
    for (const Features& map : outputs) {
      const int rows = map.shape.at(1);
      const int columns = map.shape.at(2);
      const std::ptrdiff_t cells = std::ptrdiff_t{rows} * columns;
      const auto step_x = static_cast<float>(1.0 * placement.input.size.width / columns);
      const auto step_y = static_cast<float>(1.0 * placement.input.size.height / rows);
      const float* values = map.values.data();
      for (int anchor = 0; anchor < anchors_; ++anchor, size += 2) {
        for (int cell = 0; cell < cells; ++cell) {
          const Channels p{values + cell, cells};
          const float objectness = Sigmoid(p[4]);
          if (!(objectness >= threshold)) continue;  // No score is higher than that.
          const Box box = Box::Around(Centre(cell % columns, p[0]) * step_x,
                                      Centre(cell / columns, p[1]) * step_y,
                                      std::exp(p[2]) * size[0] * (is_v2_ ? step_x : 1),
                                      std::exp(p[3]) * size[1] * (is_v2_ ? step_y : 1));
          AddClasses(p, objectness, box, threshold, found);
        }
        values += (kFirstClass + form_.classes) * cells;
      }
    }
    return found;
  }

 private:
  /// In cells.
  float Centre(int cell, float logit) const {
    return static_cast<float>(cell) + 0.5F + (Sigmoid(logit) - 0.5F) * decoding_.scale_x_y;
  }

  void AddClasses(const Channels& p, float objectness, const Box& box, float threshold,
                  std::vector<Found>& found) const {
    for (int label = 0; label < form_.classes; ++label) {
      const float score = objectness * Probability(p, label);
      if (score >= threshold) found.push_back({label, score, box});
    }
  }

  float Probability(const Channels& p, int label) const {
    if (!is_v2_) return Sigmoid(p[kFirstClass + label]);
    float sum = 0;
    for (int other = 0; other < form_.classes; ++other)
      sum += std::exp(p[kFirstClass + other] - p[kFirstClass + label]);
    return 1 / sum;
  }

  BoxDecoding decoding_;
  bool is_v2_;
  int anchors_;  // Of each map.
};

}  // namespace

DecoderPointer MakeYoloDecoder(const Net& net, const std::vector<std::string>& blobs,
                               const BoxDecoding& decoding) {
  return std::make_shared<YoloDecoder>(net, blobs, decoding);
}

}  // namespace infer::vision
