#include "layers/common/region_sampling.hpp"

namespace infer::layers::roi_align {
namespace {

Params BlockOf(const Params& layer) {
  if (layer.has("roi_align_param")) {
    layer.Fail(
        "roi_align_param",
        R"(this is another fork's ROIAlign; only Cascade R-CNN's, with "roi_pooling_param", is built in)");
  }
  return layer.block("roi_pooling_param");
}

/// Cascade R-CNN's layer, which is not Mask R-CNN's: it samples the corners of the bins, and leaves
/// averaging them to a Pooling.
class RoiAlign final : public RegionSampling {
 public:
  explicit RoiAlign(const Params& layer)
      : RegionSampling(BlockOf(layer), /*far_edges=*/true),
        pad_ratio_(BlockOf(layer).get("pad_ratio", 0.0F)) {}

 private:
  std::optional<Box> OnMap(const Box& region, float scale) const override {
    const auto [left, top, right, bottom] = region.Padded(pad_ratio_);
    const Box box =
        Box{left * scale, top * scale, right * scale, bottom * scale}.Moved(-0.5F, -0.5F);
    return box.width() > 0 && box.height() > 0 ? std::optional(box) : std::nullopt;
  }

  float pad_ratio_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<RoiAlign>("ROIAlign"); }

}  // namespace infer::layers::roi_align
