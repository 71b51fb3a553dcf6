#pragma once

// Winograd's method needs a stride of 1. A convolution with a stride of s has one if each *cell* of
// s x s pixels is taken as a single pixel with all their channels, and likewise for its taps. The
// 7x7 kernel with stride 2 on 3 channels that many networks start with is then 4x4 on 12 channels.

#include <algorithm>
#include <cstddef>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// The input and the filters of a convolution, in cells. A cell's channels are [y][x][channel].
class SpaceToDepth {
 public:
  /// Only a first layer has so few. In later ones, copying the cells would cost too much.
  static constexpr int kMostChannels = 64;

  /// From one copied cell to the next. There is room to overshoot by part of a vector.
  static constexpr int kPitch = kMostChannels + 16;

  /// Whether a convolution with a stride can be taken so.
  static bool Suits(const plan::Convolution& convolution, const plan::Extent& in);

  /// For a convolution that it suits, or one without a stride, whose cells are its pixels.
  SpaceToDepth(const plan::Convolution& convolution, const plan::Extent& in)
      : window_(convolution.window), in_(in), size_(window_.x.stride) {}

  bool is_identity() const { return size_ == 1; }
  int channels() const { return size_ * size_ * in_.c; }
  int kernel() const { return CeilDiv(std::max(window_.y.kernel, window_.x.kernel), size_); }

  /// Copies `side` x `side` cells, from the first under the window of output pixel (y, x) on.
  void Copy(Source picture, std::ptrdiff_t y, std::ptrdiff_t x, int side, float* cells) const;

  /// Given the filters of one input channel as [taps][width], writes those of the pixel at `place`
  /// in a cell as [kernel()][kernel()][width]. Returns their channel in the cell.
  int SelectTaps(const float* taps, int input, int place, int width, float* selected) const;

  int places() const { return size_ * size_; }

 private:
  plan::Window window_;
  plan::Extent in_;
  int size_;
};

}  // namespace infer::cpu
