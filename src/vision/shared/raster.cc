#include "src/vision/shared/raster.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace infer::vision {

std::string Size::Text() const { return fmt::format("{}x{}", height, width); }

void CopyWindow(const Raster& picture, const Window& window, std::optional<std::uint8_t> border,
                std::uint8_t* to) {
  const std::ptrdiff_t channels = picture.channels;
  const auto [height, width] = picture.size;
  const int before = std::clamp(-window.left, 0, window.size.width);
  const int first = std::clamp(window.left, 0, width);
  const int inside = std::min(width - first, window.size.width - before);
  const auto repeat = [&](const std::uint8_t* pixel, int count) {
    for (int i = 0; i < count; ++i)
      to = border ? std::fill_n(to, channels, *border) : std::copy_n(pixel, channels, to);
  };
  for (int y = window.top; y < window.top + window.size.height; ++y) {
    const std::uint8_t* row = picture.pixels + std::clamp(y, 0, height - 1) * channels * width;
    if (border && (y < 0 || y >= height)) {
      to = std::fill_n(to, window.size.width * channels, *border);
      continue;
    }
    repeat(row, before);
    to = std::copy_n(row + first * channels, inside * channels, to);
    repeat(row + (width - 1) * channels, window.size.width - before - inside);
  }
}

}  // namespace infer::vision
