#include "src/cpu/space_to_depth.hpp"

#include <algorithm>
#include <cstring>

#include "src/cpu/winograd.hpp"

namespace infer::cpu {

bool SpaceToDepth::Suits(const plan::Convolution& convolution, const plan::Extent& in) {
  const auto& [y, x] = convolution.window;
  return convolution.groups == 1 && y.kernel == x.kernel && y.stride == x.stride &&
         y.dilation == 1 && x.dilation == 1 && 1.0 * y.stride * x.stride * in.c <= kMostChannels;
}

void SpaceToDepth::Copy(Source picture, std::ptrdiff_t y, std::ptrdiff_t x, int side,
                        float* cells) const {
  // Rows are copied by units, which reads up to three floats too many, and writes them where the
  // cell's next row will go. At the picture's edges, a row first goes into `padded`.
  constexpr int kUnit = 4;
  float padded[winograd::kMaxSide * kMostChannels / 2 + kUnit];
  const std::ptrdiff_t channels = in_.c, run = size_ * channels,
                       width = std::ptrdiff_t{side} * size_;
  const std::ptrdiff_t left = x * size_ - window_.x.pad;
  const bool in_place = picture.stride == channels && left >= 0 && left + width + kUnit <= in_.w;

  std::ptrdiff_t row = y * size_ - window_.y.pad;
  for (int i = 0; i < side; ++i, cells += std::ptrdiff_t{side} * kPitch) {
    for (float* to = cells; to < cells + size_ * run; to += run, ++row) {
      const std::ptrdiff_t end = row >= 0 && row < in_.h ? std::min(width, in_.w - left) : 0;
      const float* from = padded;
      if (in_place && end > 0) {
        from = picture.at(row * in_.w + left);
      } else {
        std::fill_n(padded, width * channels + kUnit, 0.0F);
        const std::ptrdiff_t begin = std::max<std::ptrdiff_t>(-left, 0);
        // Without gaps between the pixels, they are copied all at once.
        const std::ptrdiff_t step = picture.stride == channels ? end - begin : 1;
        for (std::ptrdiff_t j = begin; j < end; j += step)
          std::copy_n(picture.at(row * in_.w + left + j), step * channels, padded + j * channels);
      }
      for (std::ptrdiff_t k = 0; k < run; k += kUnit) {
        for (std::ptrdiff_t j = 0; j < side; ++j)
          std::memcpy(to + j * kPitch + k, from + j * run + k, kUnit * sizeof(float));
      }
    }
  }
}

int SpaceToDepth::SelectTaps(const float* taps, int input, int place, int width,
                             float* selected) const {
  const std::ptrdiff_t whole = window_.x.kernel;
  for (std::ptrdiff_t tap = 0; tap < std::ptrdiff_t{kernel()} * kernel();
       ++tap, selected += width) {
    const std::ptrdiff_t y = tap / kernel() * size_ + place / size_;
    const std::ptrdiff_t x = tap % kernel() * size_ + place % size_;
    if (y < whole && x < whole) {
      std::copy_n(taps + (y * whole + x) * width, width, selected);
    } else {
      std::fill_n(selected, width, 0.0F);
    }
  }
  return place * in_.c + input;
}

}  // namespace infer::cpu
