#pragma once

// The geometry of a kernel that slides over a map, on any number of axes.

#include <cstdint>
#include <span>

#include "src/core/pixel_grid.hpp"
#include "src/plan/primitives.hpp"

namespace infer::layers {

/// Where the positions of a window lie on its input.
inline internal::PixelGrid::Axis GridOf(const plan::Slide& slide) {
  return {static_cast<double>(slide.reach() - 1) / 2 - slide.pad,
          static_cast<double>(slide.stride)};
}

/// The pixel of a map of the size `pixels` that lies under `tap` when the kernel is at `position`
/// of `positions`, or -1 for the padding. All three are row-major indices.
inline int PixelUnder(std::span<const plan::Slide> slides, int tap, int position,
                      std::span<const int> positions, std::span<const int> pixels) {
  std::int64_t pixel = 0;
  std::int64_t step = 1;
  for (auto axis = std::ssize(slides) - 1; axis >= 0; --axis) {
    const plan::Slide& slide = slides[axis];
    const std::int64_t coordinate = std::int64_t{position % positions[axis]} * slide.stride -
                                    slide.pad + std::int64_t{tap % slide.kernel} * slide.dilation;
    if (coordinate < 0 || coordinate >= pixels[axis]) return -1;
    pixel += coordinate * step;
    step *= pixels[axis];
    position /= positions[axis];
    tap /= slide.kernel;
  }
  return static_cast<int>(pixel);
}

}  // namespace infer::layers
