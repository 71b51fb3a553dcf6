#pragma once

// What Pooling and SPP share.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "infer/params.hpp"
#include "src/plan/primitives.hpp"

namespace infer::layers {

inline plan::Pooling::Kind ReadPoolingKind(const Params& block) {
  const int method = block.choice("pool", {"MAX", "AVE", "STOCHASTIC"}, 0);
  if (method == 2) block.Fail("pool", "STOCHASTIC pooling is not supported");
  return static_cast<plan::Pooling::Kind>(method);
}

/// What one window covers of one axis.
struct Cover {
  int begin;
  int end;
  float padded;  // Its length with the padding, but without what overhangs the padding.

  Cover(const plan::Slide& slide, int index, int length) {
    const std::int64_t start = std::int64_t{index} * slide.stride - slide.pad;
    const std::int64_t stop = std::min(start + slide.kernel, std::int64_t{length} + slide.pad);
    begin = static_cast<int>(std::clamp<std::int64_t>(start, 0, length));
    end = static_cast<int>(std::clamp<std::int64_t>(stop, begin, length));
    padded = static_cast<float>(stop - start);
  }
};

/// The window's result, and the index of its maximum or else -1.
inline std::pair<float, int> Pool(plan::Pooling::Kind kind, const float* plane, int width,
                                  Cover rows, Cover columns) {
  if (rows.begin == rows.end || columns.begin == columns.end) return {0, -1};
  double sum = 0;
  std::pair largest{std::numeric_limits<float>::lowest(), -1};
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int at = y * width + columns.begin; at < y * width + columns.end; ++at) {
      sum += plane[at];
      if (plane[at] > largest.first) largest = {plane[at], at};
    }
  }
  if (kind == plan::Pooling::Kind::kMax) return largest;
  return {static_cast<float>(sum / (rows.padded * columns.padded)), -1};
}

}  // namespace infer::layers
