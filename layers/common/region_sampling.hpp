#pragma once

#include <optional>
#include <vector>

#include "layers/common/regions.hpp"

namespace infer::layers {

/// What ROIAlign and ROIWarping share: each output is one bilinear sample, on a grid that starts at
/// the region's top left corner and has `pooled_h` x `pooled_w` steps across it. A sample that is
/// more than half a cell off the map is 0.
class RegionSampling : public RegionPooling {
 public:
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;

 protected:
  /// With `far_edges`, the grid has a further row and column, on the region's other two edges.
  RegionSampling(const Params& params, bool far_edges);

  /// The region in cells of the map, where the first cell's centre is at 0. Nothing gives zeros.
  virtual std::optional<Box> OnMap(const Box& region, float scale) const = 0;

 private:
  int rows_;
  int columns_;
  int extra_;
  float scale_;
  std::vector<float> cells_;
  std::vector<float> samples_;  // Of one region, channels-last.
};

}  // namespace infer::layers
