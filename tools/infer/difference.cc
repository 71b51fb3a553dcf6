#include "tools/infer/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace infer::tool {

double LargestDifference(const Net& expected, const Net& found) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t output = 0; output < expected.output_blobs().size(); ++output) {
    const std::span want = expected.output_blobs()[output]->cpu_span();
    const std::span got = found.output_blobs()[output]->cpu_span();
    if (want.size() != got.size()) return kInfinity;
    double largest = std::numeric_limits<float>::min();
    double difference = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
      if (std::isfinite(want[i])) largest = std::max<double>(largest, std::abs(want[i]));
      if (want[i] == got[i] || (std::isnan(want[i]) && std::isnan(got[i]))) continue;
      if (std::isnan(want[i] - got[i])) return kInfinity;
      difference = std::max<double>(difference, std::abs(want[i] - got[i]));
    }
    worst = std::max(worst, difference / largest);
  }
  return worst;
}

}  // namespace infer::tool
