#include "layers/common/region_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "layers/common/fields.hpp"

namespace infer::layers {

namespace {

/// The two cells of an axis that a sample lies between.
struct Neighbours {
  std::ptrdiff_t low;
  std::ptrdiff_t high;
  float share;  // Of the high one.
};

std::optional<Neighbours> Locate(float at, int length) {
  if (length == 0 || std::isnan(at) || at < -0.5F || at > length - 0.5) return std::nullopt;
  const double inside = std::clamp<double>(at, 0, length - 1);
  const int low = static_cast<int>(inside);
  return Neighbours{low, std::min(low + 1, length - 1), static_cast<float>(inside - low)};
}

/// `map` is channels-last, and `out` has a value for each channel.
void Sample(const float* map, int width, Neighbours y, Neighbours x, std::span<float> out) {
  const auto cell = [&](std::ptrdiff_t row, std::ptrdiff_t column) {
    return map + (row * width + column) * std::ssize(out);
  };
  const float* upper_left = cell(y.low, x.low);
  const float* upper_right = cell(y.low, x.high);
  const float* lower_left = cell(y.high, x.low);
  const float* lower_right = cell(y.high, x.high);
  for (std::size_t c = 0; c < out.size(); ++c) {
    out[c] = (upper_left[c] * (1 - x.share) + upper_right[c] * x.share) * (1 - y.share) +
             (lower_left[c] * (1 - x.share) + lower_right[c] * x.share) * y.share;
  }
}

}  // namespace

RegionSampling::RegionSampling(const Params& params, bool far_edges)
    : rows_(ReadAtLeast(params, "pooled_h", 1)),
      columns_(ReadAtLeast(params, "pooled_w", 1)),
      extra_(far_edges ? 1 : 0),
      scale_(ReadPositive(params, "spatial_scale", 1)) {}

void RegionSampling::Reshape(Bottoms bottom, Tops top) {
  const int regions = CountRegions(bottom);
  top[0]->Reshape(regions, bottom[0]->channels(),
                  internal::CheckedLength(std::int64_t{rows_} + extra_),
                  internal::CheckedLength(std::int64_t{columns_} + extra_));
}

void RegionSampling::Forward_cpu(Bottoms bottom, Tops top) {
  const Blob& maps = *bottom[0];
  PutChannelsLast(maps, cells_);
  const auto out = AxisSplit::Of(*top[0], 1);
  const std::size_t channels = out.middle;
  const int across = top[0]->width();
  float* y = top[0]->mutable_cpu_data();
  for (int r = 0; r < out.outer; ++r) {
    const auto [picture, region] = ReadRegion(bottom, r);
    samples_.assign(channels * out.inner, 0);
    const std::optional<Box> box = OnMap(region, scale_);
    for (int i = 0; box && i < out.inner; ++i) {
      const auto [down, right] = std::pair(i / across, i % across);
      const auto row = Locate(box->top + down * (box->height() / rows_), maps.height());
      const auto column = Locate(box->left + right * (box->width() / columns_), maps.width());
      if (!row || !column) continue;
      Sample(cells_.data() + std::ptrdiff_t{picture} * maps.count(1), maps.width(), *row, *column,
             std::span(samples_).subspan(i * channels, channels));
    }
    for (std::size_t c = 0; c < channels; ++c) {
      for (int i = 0; i < out.inner; ++i) *y++ = samples_[i * channels + c];
    }
  }
}

}  // namespace infer::layers
