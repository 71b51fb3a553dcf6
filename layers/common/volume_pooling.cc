#include "layers/common/volume_pooling.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "layers/common/pooling.hpp"

namespace infer::layers {

void VolumePooling::Forward(const Blob& bottom, Blob& top) const {
  const Shape& in = bottom.shape();
  const std::ptrdiff_t area = bottom.count(3);
  const float* volume = bottom.cpu_data();
  float* y = top.mutable_cpu_data();
  const auto pool = [&](Cover frames, Cover rows, Cover columns) {
    if (frames.empty()) return 0.0F;
    double sum = 0;
    float largest = std::numeric_limits<float>::lowest();
    for (int frame = frames.begin; frame < frames.end; ++frame) {
      const float value = Pool(kind, volume + frame * area, in[4], rows, columns).first;
      sum += value;
      largest = std::max(largest, value);
    }
    return kind == plan::Pooling::Kind::kMax ? largest : static_cast<float>(sum / frames.padded);
  };
  for (int v = 0; v < bottom.count(0, 2); ++v, volume += bottom.count(2)) {
    for (int t = 0; t < top.shape(2); ++t) {
      for (int row = 0; row < top.shape(3); ++row) {
        for (int column = 0; column < top.shape(4); ++column)
          *y++ = pool({slides[0], t, in[2]}, {slides[1], row, in[3]}, {slides[2], column, in[4]});
      }
    }
  }
}

}  // namespace infer::layers
