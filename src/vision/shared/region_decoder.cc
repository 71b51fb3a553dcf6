// Faster R-CNN and R-FCN: proposed regions, each with a score for each class, and four offsets for
// each class or for all.

#include <utility>

#include "src/vision/shared/box_decoder.hpp"

namespace infer::vision {
namespace {

constexpr std::size_t kRegionColumns = 5;  // The picture's number, and two corners.

/// R-FCN's class-agnostic form has offsets for the background and for any object.
bool AreOffsetsFor(int offsets, int classes) {
  return classes > 1 && (offsets == 4 * classes || offsets == 8);
}

class RegionDecoder final : public BoxDecoder {
 public:
  RegionDecoder(const Net& net, std::vector<std::string> blobs, std::size_t proposal) {
    const auto each = [&](std::size_t i) {
      const Blob& blob = *net.blob_by_name(blobs[i]);
      return blob.num_axes() > 1 ? blob.count(1) : 0;
    };
    // With 8 classes the shapes can be alike, and then only the names tell.
    if (blobs.size() == 2 && (!AreOffsetsFor(each(1), each(0)) ||
                              (each(0) == each(1) && blobs[0].find("box") != std::string::npos)))
      std::swap(blobs[0], blobs[1]);
    if (blobs.size() != 2 || !AreOffsetsFor(each(1), each(0))) {
      FailToDecode(
          net, blobs, "Faster R-CNN",
          "two outputs, with each region's scores and with its offsets (-until picks them)");
    }
    form_ = {.name = "regions",
             .blobs = {net.layers()[proposal]->top_names()[0], blobs[0], blobs[1]},
             .classes = each(0)};
    offsets_ = each(1);
  }

  std::vector<Found> Decode(const Outputs& outputs, const Placement& placement,
                            float threshold) const override {
    const std::vector<float>& regions = outputs[0].values;
    const std::vector<float>& scores = outputs[1].values;
    const std::vector<float>& offsets = outputs[2].values;
    const std::size_t classes = form_.classes;
    const std::size_t count = regions.size() / kRegionColumns;
    if (scores.size() != count * classes || offsets.size() != count * offsets_)
      throw Error("the outputs do not have a row for each region of the last Proposal layer");

    const float pixel = ResizeFactor(placement);
    const Size input = placement.input.size;
    std::vector<Found> found;
    for (std::size_t i = 0; i < count; ++i) {
      const float* corners = &regions[i * kRegionColumns + 1];
      // The corners name pixels of the whole picture, so the box is one of those larger.
      const Box region = Box{corners[0], corners[1], corners[2], corners[3]}.Extended(pixel);
      for (std::size_t label = 1; label < classes; ++label) {
        const float score = scores[i * classes + label];
        if (!(score >= threshold)) continue;
        const float* d = &offsets[i * offsets_ + 4 * (offsets_ == 4 * classes ? label : 1)];
        found.push_back(
            {static_cast<int>(label), score,
             region.Regressed({d[0], d[1], d[2], d[3]})
                 .Clipped(static_cast<float>(input.width), static_cast<float>(input.height))});
      }
    }
    return found;
  }

 private:
  std::size_t offsets_;  // For each region.
};

}  // namespace

DecoderPointer MakeRegionDecoder(const Net& net, const std::vector<std::string>& blobs,
                                 std::size_t proposal) {
  return std::make_shared<RegionDecoder>(net, blobs, proposal);
}

}  // namespace infer::vision
