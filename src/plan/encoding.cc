#include <algorithm>
#include <cmath>

#include "src/plan/int8.hpp"

namespace infer::plan {

Encoding Encoding::For(const internal::ChannelRanges& ranges, float floor, float ceiling) {
  constexpr double kSteps = 255;
  constexpr double kLeastSpan = 1e-20;      // So that the inverse of a step is a float.
  constexpr double kLeastShare = 1.0 / 32;  // Of the widest channel's span.
  const auto low_of = [&](std::size_t c) { return std::min<double>(ranges.low[c], 0); };
  const auto high_of = [&](std::size_t c) { return std::max<double>(ranges.high[c], 0); };
  const auto span_of = [&](std::size_t c) { return high_of(c) - low_of(c); };
  std::size_t widest = 0;
  for (std::size_t c = 0; c < ranges.low.size(); ++c) {
    if (span_of(c) > span_of(widest)) widest = c;
  }

  Encoding encoding{{}, {}, ranges.mean};
  const double most = std::max(span_of(widest), kLeastSpan);
  for (std::size_t c = 0; c < ranges.low.size(); ++c) {
    // A channel's own range would clip what the samples happened not to show, and the widest one's
    // would waste its bits. Their geometric mean also splits the differences between the channels
    // evenly between these values and the weights that their steps are folded into.
    const double span = std::max(std::sqrt(span_of(c) * most), kLeastShare * most);
    const std::size_t model = span_of(c) > 0 ? c : widest;
    const double below = span_of(model) > 0 ? -low_of(model) / span_of(model) : 0;
    const double low = std::max<double>(-below * span, floor);
    const double high = std::min<double>((1 - below) * span, ceiling);
    const double step = std::max(high - low, kLeastSpan) / kSteps;
    encoding.step.push_back(static_cast<float>(step));
    encoding.zero.push_back(static_cast<std::uint8_t>(std::lround(-low / step)));
  }
  return encoding;
}

}  // namespace infer::plan
