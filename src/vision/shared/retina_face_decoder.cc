// InsightFace's RetinaFace. With A anchors, each level has a map of 2A probabilities, of which the
// first A are the background's, one of 4A offsets, and perhaps one of 10A for five landmarks.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "src/vision/shared/box_decoder.hpp"

namespace infer::vision {
namespace {

constexpr int kLandmarks = 5;

/// Every anchor is centred on a square of 16 pixels at its cell's corner, whatever the stride.
constexpr float kAnchorCentre = 8;

class RetinaFaceDecoder final : public BoxDecoder {
 public:
  RetinaFaceDecoder(const Net& net, const std::vector<std::string>& blobs,
                    std::vector<BoxDecoding::Level> levels)
      : levels_(std::move(levels)), maps_in_level_(blobs.size() / levels_.size()) {
    const auto fail = [&] {
      FailToDecode(net, blobs, "RetinaFace",
                   "maps of 2, 4 and perhaps 10 channels for each anchor of each of its " +
                       std::to_string(levels_.size()) + " levels");
    };
    std::map<int, std::map<std::int64_t, std::string>, std::greater<>> by_cells_and_channels;
    for (const std::string& name : blobs) {
      const Blob& map = *net.blob_by_name(name);
      if (map.num_axes() != 4) fail();
      by_cells_and_channels[map.count(2)][map.channels()] = name;
    }
    if (by_cells_and_channels.size() != levels_.size() || maps_in_level_ < 2 || maps_in_level_ > 3)
      fail();

    form_ = {.name = "RetinaFace", .classes = 2};
    constexpr std::array kChannels = {2, 4, 2 * kLandmarks};
    auto level = levels_.begin();
    for (const auto& [cells, by_channels] : by_cells_and_channels) {
      for (std::size_t i = 0; i < maps_in_level_; ++i) {
        const auto map = by_channels.find(kChannels[i] * std::ssize(level->sizes));
        if (map == by_channels.end()) fail();
        form_.blobs.push_back(map->second);
      }
      ++level;
    }
  }

  std::vector<Found> Decode(const Outputs& outputs, const Placement& /*placement*/,
                            float threshold) const override {
    std::vector<Found> found;
    for (std::size_t i = 0; i < levels_.size(); ++i)
      DecodeLevel(levels_[i], &outputs[i * maps_in_level_], threshold, found);
    return found;
  }

 private:
  void DecodeLevel(const BoxDecoding::Level& level, const Features* maps, float threshold,
                   std::vector<Found>& found) const {
    const int columns = maps[0].shape.at(2);
    const int cells = maps[0].shape.at(1) * columns;
    const int anchors = static_cast<int>(level.sizes.size());
    const auto centre = [&](int cell) {
      return static_cast<float>(cell) * static_cast<float>(level.stride) + kAnchorCentre;
    };
    for (int anchor = 0; anchor < anchors; ++anchor) {
      for (int cell = 0; cell < cells; ++cell) {
        const auto at = [&](int map, std::size_t channel) {
          return maps[map].values.at(channel * cells + cell);
        };
        const float score = at(0, anchors + anchor);
        if (!(score >= threshold)) continue;
        const float x = centre(cell % columns);
        const float y = centre(cell / columns);
        const float size = level.sizes[anchor];
        const int d = 4 * anchor;
        Found face{1, score,
                   Box::Around(x, y, size, size)
                       .Regressed({at(1, d), at(1, d + 1), at(1, d + 2), at(1, d + 3)})};
        for (int point = 0; maps_in_level_ == 3 && point < kLandmarks; ++point) {
          const int p = 2 * (anchor * kLandmarks + point);
          face.landmarks.push_back({x + at(2, p) * size, y + at(2, p + 1) * size});
        }
        found.push_back(std::move(face));
      }
    }
  }

  std::vector<BoxDecoding::Level> levels_;
  std::size_t maps_in_level_;
};

}  // namespace

DecoderPointer MakeRetinaFaceDecoder(const Net& net, const std::vector<std::string>& blobs,
                                     const BoxDecoding& decoding) {
  return std::make_shared<RetinaFaceDecoder>(net, blobs, decoding.levels);
}

}  // namespace infer::vision
