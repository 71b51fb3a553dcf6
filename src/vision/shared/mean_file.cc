#include "src/vision/shared/mean_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "infer/blob.hpp"
#include "infer/error.hpp"
#include "infer/io.hpp"

namespace infer::vision {
namespace {

struct Layout {
  std::size_t channels;

  /// How many values in a row belong to one channel.
  std::size_t run;

  int height;
};

bool IsChannelCount(int count) { return count == 1 || count == 3; }

std::optional<Layout> LayoutOf(const Blob& mean) {
  const auto layout = [](int channels, int run, int height) {
    return Layout{static_cast<std::size_t>(channels), static_cast<std::size_t>(run), height};
  };
  if (IsChannelCount(mean.count())) return layout(mean.count(), 1, 1);
  const int axes = mean.num_axes();
  if (mean.count() == 0 || axes < 2) return std::nullopt;
  if (axes == 2) return layout(1, 1, mean.shape(0));
  if (mean.count(axes - 3) != mean.count()) return std::nullopt;
  if (IsChannelCount(mean.shape(-3))) {
    return layout(mean.shape(-3), mean.count(axes - 2), mean.shape(-2));
  }
  if (IsChannelCount(mean.shape(-1))) return layout(mean.shape(-1), 1, mean.shape(-3));
  return std::nullopt;
}

/// Whether the values are rather a few rows of numbers, such as means and deviations, or channels
/// that were flattened. Four axes say what each is, and the input's own size settles it too.
bool IsTable(const Blob& mean, const Layout& layout, const Blob& input) {
  const int pixels = mean.count() / static_cast<int>(layout.channels);
  if (pixels == 1 || mean.num_axes() >= 4 || mean.count() == input.count(1)) return false;
  if (layout.channels == 3) return pixels == 2;
  const int shorter = std::min(layout.height, pixels / layout.height);
  const int longer = pixels / shorter;
  return shorter < 3 || (shorter == 3 && (longer == 3 || longer > 2 * shorter));
}

}  // namespace

MeanPicture ReadMeanPicture(const std::filesystem::path& file, const Blob& input) {
  Blob mean;
  (file.extension() == ".npy" ? ReadNpy : ReadBinaryProto)(file, mean);
  const std::optional<Layout> layout = LayoutOf(mean);
  if (!layout || IsTable(mean, *layout, input)) {
    throw Error(
        fmt::format("{}: a mean is one picture of 1 or 3 channels, or one number for each channel, "
                    "but its shape is {}",
                    file.string(), mean.shape_string()));
  }

  const std::span<const float> values = mean.cpu_span();
  std::vector<std::vector<float>> planes(layout->channels);
  for (std::size_t i = 0; i < values.size(); ++i) {
    planes[i / layout->run % planes.size()].push_back(values[i]);
  }
  const int width = static_cast<int>(planes[0].size()) / layout->height;
  return {layout->height, width, std::move(planes)};
}

}  // namespace infer::vision
