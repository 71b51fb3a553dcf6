#include "src/cpu/window_table.hpp"

#include <algorithm>

namespace infer::cpu {

WindowTable::WindowTable(const Task& task, std::vector<float> padding)
    : window_(task.op.convolution()->window),
      in_(task.inputs[0]),
      out_(task.output),
      depth_(in_.c / task.op.convolution()->groups) {
  // With few channels, a row of the window, which is contiguous, makes a better run than a pixel.
  constexpr int kFewChannels = 16;
  if (depth_ < kFewChannels && depth_ == in_.placement.stride && window_.x.dilation == 1)
    run_ = window_.x.kernel;
  runs_ = window_.y.kernel * window_.x.kernel / run_;
  padding.resize(in_.c);
  for (int i = 0; i < run_; ++i) zeros_.insert(zeros_.end(), padding.begin(), padding.end());
}

std::size_t WindowTable::scratch_size(int pixels) const {
  const std::size_t staging = run_ > 1 ? depth_ * run_ : 0;
  return RoundUp<std::size_t>((kFloatsInPointer + staging) * pixels * runs_, 32);
}

void WindowTable::Fill(const Lines& lines, Range pixels, float* scratch) const {
  auto** table = reinterpret_cast<const float**>(scratch);
  float* staging = scratch + kFloatsInPointer * pixels.size() * runs_;
  for (int pixel = pixels.begin, count = 0; pixel < pixels.end; pixel += count) {
    const int row = pixel / out_.w;
    const int x = pixel % out_.w;
    count = std::min(pixels.end - pixel, out_.w - x);
    const int picture = row / out_.h;
    const std::ptrdiff_t top = std::ptrdiff_t{row % out_.h} * window_.y.stride - window_.y.pad;
    const std::ptrdiff_t left = std::ptrdiff_t{x} * window_.x.stride - window_.x.pad;
    const float** entries = table + (pixel - pixels.begin);
    for (std::ptrdiff_t ky = 0; ky < window_.y.kernel; ++ky) {
      const std::ptrdiff_t y = top + ky * window_.y.dilation;
      for (std::ptrdiff_t kx = 0; kx < window_.x.kernel; kx += run_, entries += pixels.size()) {
        if (y < 0 || y >= in_.h) {
          std::fill_n(entries, count, zeros_.data());
        } else {
          PointAlong(lines[picture * in_.h + static_cast<int>(y)], left + kx * window_.x.dilation,
                     {entries, entries + count}, staging);
        }
      }
    }
  }
}

/// Points `entries` at runs of one input row, from column `x` on and a stride apart. A run that is
/// partly padding is put together in `staging`.
void WindowTable::PointAlong(Source line, std::ptrdiff_t x, std::span<const float*> entries,
                             float*& staging) const {
  const std::ptrdiff_t stride = window_.x.stride;
  const auto point_at_edge = [&](std::ptrdiff_t i) {
    const std::ptrdiff_t start = x + i * stride;
    entries[i] = zeros_.data();
    if (start + run_ <= 0 || start >= in_.w) return;
    entries[i] = staging;
    for (std::ptrdiff_t column = start; column < start + run_; ++column) {
      const float* pixel = column >= 0 && column < in_.w ? line.at(column) : zeros_.data();
      staging = std::copy_n(pixel, depth_, staging);
    }
  };
  std::ptrdiff_t first = 0;
  std::ptrdiff_t end = std::ssize(entries);
  while (first < end && x + first * stride < 0) point_at_edge(first++);
  while (first < end && x + (end - 1) * stride + run_ > in_.w) point_at_edge(--end);
  for (std::ptrdiff_t i = first; i < end; ++i) entries[i] = line.at(x + i * stride);
}

}  // namespace infer::cpu
