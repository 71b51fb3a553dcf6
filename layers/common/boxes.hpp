#pragma once

// What the layers that find objects share.

#include <vector>

#include "src/core/boxes.hpp"

namespace infer::layers {

using internal::Box;

/// Of a box whose corners name pixels. One that is inside out has none.
inline float PixelArea(const Box& box) {
  return box.width() < 0 || box.height() < 0 ? 0 : (box.width() + 1) * (box.height() + 1);
}

struct Candidate {
  float score;  // Never NaN.
  int index;
};

/// Sorts by falling score, equals by index, and keeps the first `most`, or all if that is negative.
void KeepBest(std::vector<Candidate>& candidates, int most);

/// How many of `count` a limit lets through. A negative one lets all through.
inline int Limited(int count, int most) { return most >= 0 && most < count ? most : count; }

/// Greedy non-maximum suppression. Offer it the boxes from the best to the worst.
class Suppressor {
 public:
  /// Forgets all boxes.
  void Restart(internal::OverlapLimit limit);

  /// Keeps the box unless its intersection over union with a kept one exceeds the threshold.
  bool Admit(const Box& box);

  int kept() const { return static_cast<int>(kept_.size()); }

 private:
  internal::OverlapLimit limit_;
  std::vector<Box> kept_;
};

}  // namespace infer::layers
