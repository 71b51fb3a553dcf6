#include <algorithm>
#include <cmath>

#include "layers/common/region_sampling.hpp"

namespace infer::layers::roi_warping {
namespace {

/// MNC's layer: rounds each region to whole cells, and samples the top left corner of each bin.
class RoiWarping final : public RegionSampling {
 public:
  explicit RoiWarping(const Params& layer)
      : RegionSampling(layer.block("roi_warping_param"), /*far_edges=*/false) {}

 private:
  std::optional<Box> OnMap(const Box& region, float scale) const override {
    const auto cell = [scale](float pixel) { return std::round(pixel * scale); };
    return Box{cell(region.left), cell(region.top), std::max(cell(region.right), cell(region.left)),
               std::max(cell(region.bottom), cell(region.top))};
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<RoiWarping>("ROIWarping"); }

}  // namespace infer::layers::roi_warping
