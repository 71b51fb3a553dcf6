#include "src/vision/shared/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace infer::vision {
namespace {

/// For any `dividend` and a positive `divisor`.
std::int64_t DivideRoundingUp(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

}  // namespace

TileAxis::TileAxis(AxisReach reach, Sample shorter, Sample longer)
    : reach_(reach), sample_(shorter), growth_(longer.output - shorter.output) {}

std::int64_t TileAxis::ResultLength(int picture) const {
  return DivideRoundingUp(std::int64_t{picture} * growth_, reach_.period);
}

std::int64_t TileAxis::OutputLength(std::int64_t input) const {
  return sample_.output + (input - sample_.input) / reach_.period * growth_;
}

std::int64_t TileAxis::InputFor(std::int64_t input, std::int64_t output) const {
  const std::int64_t periods = std::max(DivideRoundingUp(input - sample_.input, reach_.period),
                                        DivideRoundingUp(output - sample_.output, growth_));
  return sample_.input + periods * reach_.period;
}

int TileAxis::overlap() const {
  return static_cast<int>(InputFor(1, growth_ + 2 * std::int64_t{reach_.edge})) - reach_.period;
}

TileAxis::Cut TileAxis::CutInto(int picture, int step) const {
  const int period = reach_.period;
  const auto in_output = [&](std::int64_t pixels) { return pixels * growth_ / period; };

  // The network loses as much at each end. The margin is a whole number of output values.
  const auto lost = static_cast<std::int64_t>((sample_.input * scale() - sample_.output) / 2);
  const int unit = period / std::gcd(period, growth_);
  const std::int64_t margin =
      lost > 0 ? DivideRoundingUp(lost * period, std::int64_t{growth_} * unit) * unit : 0;
  const std::int64_t begin = in_output(margin) - lost;
  const std::int64_t end = begin + ResultLength(picture);
  const std::int64_t whole = InputFor(margin + picture, end);

  // Tiles share what lies between the two edges evenly.
  const std::int64_t edges = 2 * std::int64_t{reach_.edge};
  const std::int64_t periods =
      std::max<std::int64_t>(DivideRoundingUp(OutputLength(whole) - edges, growth_), 1);
  const std::int64_t count = step > 0 ? DivideRoundingUp(periods * period, step) : 1;
  const std::int64_t advance = DivideRoundingUp(periods, count) * period;
  const std::int64_t length = std::min(InputFor(1, in_output(advance) + edges), whole);

  Cut cut{static_cast<int>(length), {}};
  for (std::int64_t next = 0, done = begin; done < end; next += advance) {
    const std::int64_t start = std::min(next, whole - length);
    const std::int64_t stop =
        start + length == whole
            ? end
            : std::min(end, in_output(start) + OutputLength(length) - reach_.edge);
    if (stop <= done) continue;
    cut.tiles.push_back({static_cast<int>(start - margin),
                         static_cast<int>(done - in_output(start)), static_cast<int>(done - begin),
                         static_cast<int>(stop - done)});
    done = stop;
  }
  return cut;
}

}  // namespace infer::vision
