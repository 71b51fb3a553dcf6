#pragma once

// The arithmetic of boxes, which the detection layers share with their GPU kernels.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/core/host_device.hpp"

namespace infer::internal {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  INFER_HOST_DEVICE static Box Around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  INFER_HOST_DEVICE float width() const { return right - left; }
  INFER_HOST_DEVICE float height() const { return bottom - top; }

  INFER_HOST_DEVICE Box Moved(float x, float y) const {
    return {left + x, top + y, right + x, bottom + y};
  }

  /// With `margin` more at the right and at the bottom.
  INFER_HOST_DEVICE Box Extended(float margin) const {
    return {left, top, right + margin, bottom + margin};
  }

  /// For corners that name pixels: with `ratio` of its size more on each side.
  INFER_HOST_DEVICE Box Padded(float ratio) const {
    if (ratio == 0) return *this;
    const float x = (width() + 1) * ratio;
    const float y = (height() + 1) * ratio;
    return {left - x, top - y, right + x, bottom + y};
  }

  /// Moves the centre by the first two deltas, in widths and heights, and multiplies the width and
  /// the height by the exponentials of the other two.
  INFER_HOST_DEVICE Box Regressed(const std::array<float, 4>& deltas) const {
    return Around((left + right) / 2 + deltas[0] * width(),
                  (top + bottom) / 2 + deltas[1] * height(), expf(deltas[2]) * width(),
                  expf(deltas[3]) * height());
  }

  /// Confined to the rectangle from the origin to (x, y). A NaN stays.
  INFER_HOST_DEVICE Box Clipped(float x, float y) const {
    return {Clip(left, x), Clip(top, y), Clip(right, x), Clip(bottom, y)};
  }

 private:
  /// Not std::clamp, since the limit may be negative.
  INFER_HOST_DEVICE static float Clip(float value, float limit) {
    if (value > limit) value = limit;
    return value < 0 ? 0 : value;
  }
};

INFER_HOST_DEVICE inline float IntersectionOverUnion(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (width <= 0 || height <= 0) return 0;
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared);
}

/// The overlap beyond which non-maximum suppression drops a box.
struct OverlapLimit {
  float threshold = 0;
  float decay = 1;

  /// To be called for each box that is kept.
  INFER_HOST_DEVICE void Tighten() {
    if (threshold > 0.5F) threshold *= decay;
  }
};

/// How SSD's four predicted offsets change a prior box.
struct PriorCoding {
  /// The values are those of SSD's schema.
  enum class Code { kCorner = 1, kCenterSize, kCornerSize };

  Code code = Code::kCorner;
  bool variance_encoded = false;
  bool clip = false;

  /// The variances of a prior box lie `to_variances` values after its `corners`.
  INFER_HOST_DEVICE Box Decode(const float* offsets, const float* corners, int to_variances) const {
    const Box prior{corners[0], corners[1], corners[2], corners[3]};
    std::array<float, 4> d{};
    for (int i = 0; i < 4; ++i)
      d[i] = offsets[i] * (variance_encoded ? 1 : corners[to_variances + i]);
    const float x = code == Code::kCornerSize ? prior.width() : 1;
    const float y = code == Code::kCornerSize ? prior.height() : 1;
    const Box box = code == Code::kCenterSize
                        ? prior.Regressed(d)
                        : Box{prior.left + d[0] * x, prior.top + d[1] * y, prior.right + d[2] * x,
                              prior.bottom + d[3] * y};
    return clip ? box.Clipped(1, 1) : box;
  }
};

/// The picture that Faster R-CNN proposes regions of. Their corners name pixels.
struct ProposalFrame {
  float height;
  float width;
  float scale;

  /// An anchor's four `deltas` lie `step` values apart.
  INFER_HOST_DEVICE Box Decode(const Box& anchor, const float* deltas, std::ptrdiff_t step) const {
    return anchor.Regressed({deltas[0], deltas[step], deltas[2 * step], deltas[3 * step]})
        .Clipped(width - 1, height - 1);
  }

  INFER_HOST_DEVICE bool IsLargeEnough(const Box& box, float min_size) const {
    return box.width() + 1 >= min_size * scale && box.height() + 1 >= min_size * scale;
  }
};

/// The cells [first, end) of one axis of a map.
struct Bin {
  int first;
  int end;

  /// ROIPooling's bin `index` of the `count` that cover the pixels from `low` to `high`, both
  /// included. The map has `scale` cells for each pixel, and `length` in all.
  INFER_HOST_DEVICE static Bin OfRoi(float low, float high, float scale, int index, int count,
                                     int length) {
    const float start = roundf(low * scale);
    const float size = std::max(roundf(high * scale) - start + 1, 1.0F) / count;
    return Within(start + floorf(index * size), start + ceilf((index + 1) * size), length);
  }

  /// The same for PSROIPooling, which rounds before it scales.
  INFER_HOST_DEVICE static Bin OfPsRoi(float low, float high, float scale, int index, int count,
                                       int length) {
    const float start = roundf(low) * scale;
    const float size = std::max((roundf(high) + 1) * scale - start, 0.1F) / count;
    return Within(floorf(start + index * size), ceilf(start + (index + 1) * size), length);
  }

  INFER_HOST_DEVICE int size() const { return end - first; }

 private:
  INFER_HOST_DEVICE static int Confine(double at, int length) {
    return at > 0 ? static_cast<int>(std::min<double>(at, length)) : 0;
  }

  /// The part of [start, stop) that lies on the axis. Any float will do.
  INFER_HOST_DEVICE static Bin Within(float start, float stop, int length) {
    return {Confine(start, length), std::max(Confine(start, length), Confine(stop, length))};
  }
};

}  // namespace infer::internal
