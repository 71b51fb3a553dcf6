#include "src/cpu/winograd_tiles.hpp"

#include <algorithm>

namespace infer::cpu {
namespace {

/// Where the tiles start along one axis.
std::vector<int> TileStarts(int length, int outputs, std::ptrdiff_t dilation) {
  std::vector<int> starts;
  for (std::ptrdiff_t run = 0; run < length; run += outputs * dilation) {
    for (std::ptrdiff_t start = run; start < std::min<std::ptrdiff_t>(run + dilation, length);
         ++start)
      starts.push_back(static_cast<int>(start));
  }
  return starts;
}

/// How many of `most` pixels, `step` apart, lie within `length`, which is positive.
int Within(std::ptrdiff_t length, int most, std::ptrdiff_t step) {
  return (most - 1) * step < length ? most : static_cast<int>(CeilDiv(length, step));
}

}  // namespace

WinogradTiles::WinogradTiles(const Task& task, const WinogradKernels& transforms)
    : window_(task.as<plan::Convolution>().window),
      in_(task.inputs[0]),
      out_(task.output),
      height_(transforms.OutputsAlong(window_.y)),
      width_(transforms.OutputsAlong(window_.x)),
      tops_(TileStarts(out_.h, height_, window_.y.dilation)),
      lefts_(TileStarts(out_.w, width_, window_.x.dilation)),
      count_(out_.n * static_cast<int>(tops_.size() * lefts_.size())) {}

WinogradTiles::Patch WinogradTiles::NewInputs(int tile) const {
  Corner corner = CornerOf(tile);
  corner.y += window_.y.reach() - 1 - window_.y.pad;
  corner.x += window_.x.reach() - 1 - window_.x.pad;
  const bool inside = corner.y >= 0 && corner.y < in_.h && corner.x >= 0 && corner.x < in_.w;
  return inside ? Clipped(corner, in_) : Patch{};
}

void WinogradTiles::Locate(int tile, Source source, const float* zeros,
                           const float** pixels) const {
  const Corner corner = CornerOf(tile);
  const plan::Window slides = window_;  // Copied so that the compiler need not assume aliasing.
  const plan::Extent size = in_;
  const std::ptrdiff_t rows = height_ + slides.y.kernel - 1;
  const std::ptrdiff_t columns = width_ + slides.x.kernel - 1;
  for (std::ptrdiff_t i = 0; i < rows; ++i) {
    const std::ptrdiff_t y = corner.y - slides.y.pad + i * slides.y.dilation;
    const std::ptrdiff_t line = (corner.picture * size.h + y) * size.w;
    const std::ptrdiff_t width = y >= 0 && y < size.h ? size.w : 0;
    for (std::ptrdiff_t j = 0; j < columns; ++j) {
      const std::ptrdiff_t x = corner.x - slides.x.pad + j * slides.x.dilation;
      pixels[i * columns + j] = x >= 0 && x < width ? source.at(line + x) : zeros;
    }
  }
}

WinogradTiles::Patch WinogradTiles::Clipped(const Corner& corner, const plan::Extent& size) const {
  return {.first = (corner.picture * size.h + corner.y) * size.w + corner.x,
          .rows = Within(size.h - corner.y, height_, window_.y.dilation),
          .columns = Within(size.w - corner.x, width_, window_.x.dilation),
          .down = std::ptrdiff_t{window_.y.dilation} * size.w,
          .across = window_.x.dilation};
}

}  // namespace infer::cpu
