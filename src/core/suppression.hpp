#pragma once

// Choosing among boxes. It is all in this header, since libinfer_vision uses it too.

#include <algorithm>
#include <vector>

#include "src/core/boxes.hpp"

namespace infer::internal {

struct Candidate {
  float score;  // Never NaN.
  int index;
};

/// Sorts by falling score, equals by index, and keeps the first `most`, or all if that is negative.
inline void KeepBest(std::vector<Candidate>& candidates, int most) {
  const auto better = [](const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score > b.score : a.index < b.index;
  };
  if (most >= 0 && most < std::ssize(candidates)) {
    std::ranges::nth_element(candidates, candidates.begin() + most, better);
    candidates.resize(most);
  }
  std::ranges::sort(candidates, better);
}

/// Greedy non-maximum suppression. Offer it the boxes from the best to the worst.
class Suppressor {
 public:
  /// Forgets all boxes.
  void Restart(OverlapLimit limit) {
    limit_ = limit;
    kept_.clear();
  }

  /// Keeps the box unless its intersection over union with a kept one exceeds the threshold.
  bool Admit(const Box& box) {
    const auto hides = [&](const Box& kept) {
      return IntersectionOverUnion(box, kept) > limit_.threshold;
    };
    if (std::ranges::any_of(kept_, hides)) return false;
    kept_.push_back(box);
    limit_.Tighten();
    return true;
  }

  int kept() const { return static_cast<int>(kept_.size()); }

 private:
  OverlapLimit limit_;
  std::vector<Box> kept_;
};

}  // namespace infer::internal
