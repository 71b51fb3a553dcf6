#include "src/net/run/pixels.hpp"

#include <fmt/format.h>

#include <utility>

#include "src/core/shape.hpp"

namespace infer::internal {

plan::PixelBatch CheckPixels(const Pixels& pixels, const Blob& input) {
  const std::string shape = Dimensions(input.shape());
  if (input.num_axes() != 4 || std::cmp_not_equal(pixels.pictures.size(), input.num())) {
    throw Error(fmt::format(
        "the shape is {}, but {} pictures need the shape {}xCxHxW; reshape the input first", shape,
        pixels.pictures.size(), pixels.pictures.size()));
  }
  const std::size_t channels = input.channels();
  const std::size_t values = input.count(1);
  for (std::size_t i = 0; i < pixels.pictures.size(); ++i) {
    if (pixels.pictures[i].size() == values) continue;
    throw Error(fmt::format("picture {} has {} bytes, but the shape {} takes {} for each", i,
                            pixels.pictures[i].size(), shape, values));
  }
  const std::size_t means = pixels.mean.size();
  if (means != 0 && means != channels && means != values) {
    throw Error(fmt::format("the mean has {} values, but the shape {} takes {} or {}", means, shape,
                            channels, values));
  }
  if (!pixels.scale.empty() && pixels.scale.size() != channels) {
    throw Error(fmt::format("the scale has {} values, but the shape {} takes {}",
                            pixels.scale.size(), shape, channels));
  }
  const auto or_else = [&](std::span<const float> given, float fallback) {
    return given.empty() ? std::vector(channels, fallback)
                         : std::vector(given.begin(), given.end());
  };
  return {.pictures = pixels.pictures,
          .area = input.count(2),
          .channels = input.channels(),
          .reverse_channels = pixels.reverse_channels,
          .mean = or_else(pixels.mean, 0),
          .scale = or_else(pixels.scale, 1)};
}

}  // namespace infer::internal
