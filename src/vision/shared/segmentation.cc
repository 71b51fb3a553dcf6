#include "src/vision/shared/segmentation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "src/vision/shared/advice.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

/// The two cells of a map between which a row or a column of the picture lies.
struct Tap {
  int first = -1;  // If the network did not see it.
  int second = -1;
  float weight = 0;  // Of the second.
};

/// A map of `cells` spans the picture's pixels from `begin` to `end`.
std::vector<Tap> TapsAlong(int pixels, double begin, double end, int cells) {
  std::vector<Tap> taps(pixels);
  for (int i = 0; i < pixels; ++i) {
    const double part = (i + 0.5 - begin) / (end - begin);
    if (part < 0 || part > 1) continue;
    const double at = std::clamp(part * cells - 0.5, 0.0, cells - 1.0);
    const int first = static_cast<int>(at);
    taps[i] = {first, std::min(first + 1, cells - 1), static_cast<float>(at - first)};
  }
  return taps;
}

/// Finds the best class anywhere between the cells of a map of scores.
class ScoreMap {
 public:
  ScoreMap(const Features& scores, float threshold)
      : values_(scores.values.data()),
        channels_(scores.shape[0]),
        columns_(scores.shape[2]),
        cells_(scores.shape[1] * columns_),
        threshold_(threshold),
        best_(cells_) {
    for (std::ptrdiff_t cell = 0; cell < cells_; ++cell)
      best_[cell] = BestOf([&](const float* plane) { return plane[cell]; });
  }

  std::uint16_t At(const Tap& y, const Tap& x) const {
    if (y.first < 0 || x.first < 0) return kUnseenClass;
    const std::ptrdiff_t above = y.first * columns_;
    const std::ptrdiff_t below = y.second * columns_;
    // A class that is best at all four corners is best between them too.
    const std::uint16_t best = best_[above + x.first];
    if (best == best_[above + x.second] && best == best_[below + x.first] &&
        best == best_[below + x.second])
      return best;
    return BestOf([&](const float* plane) {
      return std::lerp(std::lerp(plane[above + x.first], plane[above + x.second], x.weight),
                       std::lerp(plane[below + x.first], plane[below + x.second], x.weight),
                       y.weight);
    });
  }

 private:
  /// Of equal scores the first wins, and NaN never does.
  template <class Score>
  std::uint16_t BestOf(const Score& score_in) const {
    if (channels_ == 1) return score_in(values_) >= threshold_ ? 1 : 0;
    int best = 0;
    float highest = -std::numeric_limits<float>::infinity();
    for (int channel = 0; channel < channels_; ++channel) {
      if (const float score = score_in(values_ + channel * cells_); score > highest) {
        best = channel;
        highest = score;
      }
    }
    return static_cast<std::uint16_t>(best);
  }

  const float* values_;
  int channels_;
  std::ptrdiff_t columns_;
  std::ptrdiff_t cells_;
  float threshold_;
  std::vector<std::uint16_t> best_;  // For each cell.
};

/// Returns the classes' shares.
std::vector<double> WriteClasses(const Features& scores, const Placement& placement,
                                 float threshold, std::uint16_t* to) {
  const auto [height, width] = placement.input.size;
  const std::vector<Tap> rows = TapsAlong(placement.picture.height, placement.PictureY(0),
                                          placement.PictureY(height), scores.shape[1]);
  const std::vector<Tap> columns = TapsAlong(placement.picture.width, placement.PictureX(0),
                                             placement.PictureX(width), scores.shape[2]);
  const ScoreMap map(scores, threshold);
  std::vector<std::int64_t> counts(std::max(scores.shape[0], 2));
  for (const Tap& y : rows) {
    for (const Tap& x : columns) {
      const std::uint16_t best = *to++ = map.At(y, x);
      if (best != kUnseenClass) ++counts[best];
    }
  }
  std::vector<double> shares;
  shares.reserve(counts.size());
  for (const std::int64_t count : counts)
    shares.push_back(static_cast<double>(count) / static_cast<double>(placement.picture.area()));
  return shares;
}

/// Scores can be interpolated and classes cannot, so an ArgMax gives way to its bottom. In a
/// training prototxt, the scores are what the loss reads.
std::string FindScores(const Net& net, const std::string& blob) {
  const std::string name = OnlyResultBlob(net, blob);
  const Layer& writer = *net.layers()[WriterOf(net, name)];
  return writer.type() == "ArgMax" || writer.type() == "SoftmaxWithLoss"
             ? BeforeSplit(net, writer.bottom_names()[0])
             : name;
}

}  // namespace

PixelClassification PixelClassification::For(Net& net, const SegmenterOptions& options) {
  if (std::isnan(options.threshold)) throw Error("the threshold is not a number");
  Recipe recipe = Recipe::For(net, options.preprocessing);
  const int declared = PictureInput(net).num();
  RequireOneInput(net);
  const std::string scores = FindScores(net, options.blob);
  const int fixed_batch = FindFixedBatch(net, declared, scores);
  const Blob& map = *net.blob_by_name(scores);
  if (map.num_axes() != 4 || !HasRows(map, std::max(fixed_batch, 1)) || map.count(2) < 2 ||
      map.channels() < 1 || map.channels() >= kUnseenClass ||
      IsDetectionOutput(*net.layers()[WriterOf(net, scores)])) {
    throw Error(fmt::format("the network gives {}, which is not a map of scores{}",
                            NamesWithShapes(net, {scores}), Advice(net, scores)));
  }
  if (2 * std::int64_t{map.width()} > 3 * std::int64_t{recipe.size.width} &&
      (map.channels() == 1 || map.channels() == 3)) {
    throw Error(fmt::format("the network enlarges a picture to {}; use the program `transform`",
                            NamesWithShapes(net, {scores})));
  }
  return {.runner = {std::move(recipe), options.batch_size, fixed_batch},
          .labels = Labels::Read(Labels::SourceIn(options), std::max(map.channels(), 2), 0),
          .scores = scores,
          .is_mask = map.channels() == 1,
          .threshold = options.threshold};
}

std::vector<std::vector<double>> PixelClassification::Segment(
    Net& net, std::span<const Raster> fitted, std::span<const Size> sizes,
    std::span<std::uint16_t* const> maps) {
  const std::vector<Placement> placements = runner.recipe().PlacementsOf(fitted, sizes);
  std::vector<std::vector<double>> shares;
  for (const Outputs& outputs : runner.Run(net, fitted, {scores})) {
    const std::size_t i = shares.size();
    const Shape& shape = outputs[0].shape;
    if (shape.size() != 3 || outputs[0].values.empty() ||
        std::max(shape[0], 2) != std::ssize(labels.names))
      throw PictureSizeError("the network gives no map of scores at " + fitted[i].size.Text());
    shares.push_back(WriteClasses(outputs[0], placements[i], threshold, maps[i]));
  }
  return shares;
}

std::string PixelClassification::Describe() const {
  const std::string text = runner.recipe().Describe();
  return is_mask ? fmt::format("{}, class 1 from {:g} up", text, threshold)
                 : fmt::format("{}, {} classes", text, labels.names.size());
}

}  // namespace infer::vision
