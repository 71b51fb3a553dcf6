#include "tools/infer/difference.hpp"

#include <algorithm>
#include <limits>

#include "src/core/difference.hpp"

namespace infer::tool {

double LargestDifference(const Net& expected, const Net& found) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t output = 0; output < expected.output_blobs().size(); ++output) {
    const std::span want = expected.output_blobs()[output]->cpu_span();
    const std::span got = found.output_blobs()[output]->cpu_span();
    if (want.size() != got.size()) return kInfinity;
    worst = std::max(worst, internal::Difference(want, got).relative);
  }
  return worst;
}

}  // namespace infer::tool
