#pragma once

// What Pooling and SPP share.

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

using plan::Cover;

/// The window's result, and the index of its maximum or else -1.
inline std::pair<float, int> Pool(plan::Pooling::Kind kind, const float* plane, int width,
                                  Cover rows, Cover columns) {
  if (rows.empty() || columns.empty()) return {0, -1};
  double sum = 0;
  std::pair largest{std::numeric_limits<float>::lowest(), -1};
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int at = y * width + columns.begin; at < y * width + columns.end; ++at) {
      sum += plane[at];
      if (plane[at] > largest.first) largest = {plane[at], at};
    }
  }
  if (kind == plan::Pooling::Kind::kMax) return largest;
  return {static_cast<float>(sum / (1.0 * rows.padded * columns.padded)), -1};
}

}  // namespace infer::layers
