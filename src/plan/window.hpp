#pragma once

// The geometry of a window that slides over a map. The plain layers, the CPU's kernels and the
// GPU's all take it from here.

#include <cstdint>

#include "src/core/host_device.hpp"

namespace infer::plan {

/// Rows, columns or taps [begin, end).
struct Interval {
  int begin = 0;
  int end = 0;

  INFER_HOST_DEVICE int size() const { return end - begin; }
  INFER_HOST_DEVICE bool empty() const { return begin >= end; }
};

/// How a window slides along one axis. A *position* is the index of one window, and a *tap* is the
/// index of one of its cells.
struct Slide {
  int kernel = 1;
  int stride = 1;
  int pad = 0;
  int dilation = 1;

  /// The pixel under the first tap. It is negative in the padding.
  INFER_HOST_DEVICE std::int64_t Start(int position) const {
    return std::int64_t{position} * stride - pad;
  }

  /// From the first tap to the last.
  std::int64_t reach() const { return std::int64_t{dilation} * (kernel - 1) + 1; }

  /// How many positions a convolution has on `length` pixels. The division rounds towards zero as
  /// in Caffe: a kernel that overhangs by less than a stride still has one.
  std::int64_t Positions(std::int64_t length) const {
    return (length + std::int64_t{2} * pad - reach()) / stride + 1;
  }

  /// How many windows a pooling has, if it keeps one that starts past the input. Throws if none.
  int PoolingPositions(int length, bool round_up) const;

  /// The length of a transposed convolution's output.
  std::int64_t TransposedLength(std::int64_t length) const {
    return stride * (length - 1) + reach() - std::int64_t{2} * pad;
  }

  /// The taps that lie on an axis of `length` pixels, and not in its padding.
  Interval VisibleTaps(int position, int length) const {
    const std::int64_t start = Start(position);
    const auto taps_before = [&](std::int64_t pixel) {
      if (pixel <= start) return 0;
      if (pixel > start + std::int64_t{kernel - 1} * dilation) return kernel;
      return static_cast<int>((pixel - start + dilation - 1) / dilation);
    };
    return {taps_before(0), taps_before(length)};
  }

  /// The positions, out of `positions`, whose windows cover `pixel`. Needs a dilation of 1.
  Interval PositionsOver(int pixel, int positions) const {
    const auto starting_by = [&](std::int64_t last) {
      const std::int64_t count = last + pad < 0 ? 0 : (last + pad) / stride + 1;
      return static_cast<int>(count < positions ? count : positions);
    };
    return {starting_by(std::int64_t{pixel} - kernel), starting_by(pixel)};
  }

  bool operator==(const Slide&) const = default;
};

struct Window {
  Slide y{};
  Slide x{};

  /// How many windows Caffe's pooling has along `axis`, which is `y` or `x`. Throws if none.
  int PoolingPositions(const Slide& axis, int length, bool round_up) const {
    return WithoutEmptyLast(axis, length, axis.PoolingPositions(length, round_up));
  }

  /// How far beyond the input a window of Caffe's pooling may reach, with `extra` windows appended.
  int Overhang(const Slide& axis, bool round_up, int extra = 0) const;

  /// Caffe drops the last of `windows` if it starts past the input, but only if either axis is
  /// padded.
  int WithoutEmptyLast(const Slide& axis, int length, int windows) const {
    const bool padded = y.pad > 0 || x.pad > 0;
    return padded && axis.Start(windows - 1) >= length ? windows - 1 : windows;
  }
};

/// The pixels under one pooling window, on an axis of `length`.
struct Cover : Interval {
  /// Their number with the padding, but without what overhangs the padding.
  int padded;

  INFER_HOST_DEVICE Cover(const Slide& slide, int position, int length) {
    const std::int64_t start = slide.Start(position);
    const std::int64_t edge = std::int64_t{length} + slide.pad;
    const std::int64_t stop = start + slide.kernel < edge ? start + slide.kernel : edge;
    begin = static_cast<int>(start < 0 ? 0 : start < length ? start : length);
    end = static_cast<int>(stop < begin ? begin : stop < length ? stop : length);
    padded = static_cast<int>(stop - start);
  }
};

}  // namespace infer::plan
