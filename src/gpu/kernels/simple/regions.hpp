#pragma once

#include <cfloat>

#include "src/core/boxes.hpp"
#include "src/gpu/kernels/tensor.hpp"

namespace infer::gpu {

/// ROIPooling and PSROIPooling, on channels-first maps. A region that is not finite, or not in a
/// picture of the batch, sets `*fault`.
struct RegionPoolKernel {
  int count;
  bool position_sensitive;
  int pictures;
  Map from;
  Map to;
  float scale;
  float pad_ratio;
  const float* maps;
  const float* regions;  // Rows of picture, left, top, right, bottom.
  float* out;
  int* fault;

  INFER_HOST_DEVICE bool IsValid(const float* region) const {
    for (int i = 0; i < 5; ++i) {
      if (!std::isfinite(region[i])) return false;
    }
    return region[0] > -1 && static_cast<double>(region[0]) < pictures;
  }

  INFER_HOST_DEVICE internal::Bin Cut(float low, float high, int index, int bins, int cells) const {
    return position_sensitive ? internal::Bin::OfPsRoi(low, high, scale, index, bins, cells)
                              : internal::Bin::OfRoi(low, high, scale, index, bins, cells);
  }

  INFER_HOST_DEVICE void operator()(int i) const {
    const int bin = i % to.area(), channel = i / to.area() % to.c;
    const float* region = regions + std::ptrdiff_t{5} * (i / to.area() / to.c);
    if (!IsValid(region)) {
      *fault = 1;
      return;
    }
    const auto box = internal::Box{region[1], region[2], region[3], region[4]}.Padded(pad_ratio);
    const internal::Bin rows = Cut(box.top, box.bottom, bin / to.w, to.h, from.h);
    const internal::Bin columns = Cut(box.left, box.right, bin % to.w, to.w, from.w);
    const int map = static_cast<int>(region[0]) * from.c +
                    (position_sensitive ? channel * to.area() + bin : channel);
    LongSum sum;
    float largest = -FLT_MAX;
    for (int y = rows.first; y < rows.end; ++y) {
      for (int x = columns.first; x < columns.end; ++x) {
        const float value = maps[(map * from.h + y) * from.w + x];
        sum.Add(value);
        largest = fmaxf(largest, value);
      }
    }
    const int cells = rows.size() * columns.size();
    out[i] = cells == 0 ? 0 : position_sensitive ? sum.total / cells : largest;
  }
};

}  // namespace infer::gpu
