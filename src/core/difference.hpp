#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

namespace infer::internal {

/// Where two arrays of one length differ most. NaN equals NaN, and is infinitely far from all else.
struct Difference {
  Difference(std::span<const float> expected, std::span<const float> found) {
    double largest = std::numeric_limits<float>::min();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double want = expected[i];
      const double got = found[i];
      if (std::isfinite(want)) largest = std::max(largest, std::abs(want));
      if (want == got || (std::isnan(want) && std::isnan(got))) continue;
      const double gap =
          std::isnan(want - got) ? std::numeric_limits<double>::infinity() : std::abs(want - got);
      if (gap <= absolute) continue;
      absolute = gap;
      index = i;
    }
    relative = absolute / largest;
  }

  std::size_t index = 0;
  double absolute = 0;
  double relative = 0;  // To the largest finite magnitude that is expected.
};

}  // namespace infer::internal
