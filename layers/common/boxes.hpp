#pragma once

// What the layers that find objects share.

#include <array>
#include <vector>

namespace infer::layers {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  static Box Around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }

  float width() const { return right - left; }
  float height() const { return bottom - top; }

  /// Moves the centre by the first two deltas, in widths and heights, and multiplies the width and
  /// the height by the exponentials of the other two.
  Box Regressed(const std::array<float, 4>& deltas) const;

  /// Confined to the rectangle from the origin to (x, y). A NaN stays.
  Box Clipped(float x, float y) const;
};

struct Candidate {
  float score;  // Never NaN.
  int index;
};

/// Sorts by falling score, equals by index, and keeps the first `most`, or all if that is negative.
void KeepBest(std::vector<Candidate>& candidates, int most);

/// Greedy non-maximum suppression. Offer it the boxes from the best to the worst.
class Suppressor {
 public:
  /// Forgets all boxes. A threshold over 0.5 is multiplied by `decay` with each box that is kept.
  void Restart(float threshold, float decay = 1);

  /// Keeps the box unless its intersection over union with a kept one exceeds the threshold.
  bool Admit(const Box& box);

  int kept() const { return static_cast<int>(kept_.size()); }

 private:
  float threshold_ = 0;
  float decay_ = 1;
  std::vector<Box> kept_;
};

}  // namespace infer::layers
