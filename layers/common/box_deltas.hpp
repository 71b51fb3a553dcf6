#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "layers/common/fields.hpp"

namespace infer::layers {

/// Cascade R-CNN's `bbox_reg_param`: the means and deviations that its four deltas were divided by.
class DeltaCoding {
 public:
  explicit DeltaCoding(const Params& layer) {
    const Params params = layer.block("bbox_reg_param");
    params.Ignore({"cls_aware"});
    std::vector<float> means = params.list<float>("bbox_mean");
    std::vector<float> deviations = ReadPositives(params, "bbox_std");
    if (means.empty() || deviations.empty()) return;  // The fork takes both or neither.
    if (means.size() != 4 || deviations.size() != 4)
      params.Fail("bbox_std", R"("bbox_mean" and "bbox_std" take 4 values each)");
    means_.swap(means);
    deviations_.swap(deviations);
  }

  /// The four `coded` values lie `step` apart.
  std::array<float, 4> Decode(const float* coded, std::ptrdiff_t step) const {
    std::array<float, 4> deltas{};
    for (int i = 0; i < 4; ++i) deltas[i] = coded[i * step] * deviations_[i] + means_[i];
    return deltas;
  }

 private:
  std::vector<float> means_ = {0, 0, 0, 0};
  std::vector<float> deviations_ = {1, 1, 1, 1};
};

}  // namespace infer::layers
