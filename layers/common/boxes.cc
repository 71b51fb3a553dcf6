#include "layers/common/boxes.hpp"

#include <algorithm>
#include <cmath>

namespace infer::layers {
namespace {

float IntersectionOverUnion(const Box& a, const Box& b) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (width <= 0 || height <= 0) return 0;
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared);
}

}  // namespace

Box Box::Regressed(const std::array<float, 4>& deltas) const {
  return Around((left + right) / 2 + deltas[0] * width(), (top + bottom) / 2 + deltas[1] * height(),
                std::exp(deltas[2]) * width(), std::exp(deltas[3]) * height());
}

Box Box::Clipped(float x, float y) const {
  // Not std::clamp: a limit may be negative.
  const auto clip = [](float value, float limit) { return std::max(std::min(value, limit), 0.0F); };
  return {clip(left, x), clip(top, y), clip(right, x), clip(bottom, y)};
}

void KeepBest(std::vector<Candidate>& candidates, int most) {
  const auto better = [](const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score > b.score : a.index < b.index;
  };
  if (most >= 0 && most < std::ssize(candidates)) {
    std::ranges::nth_element(candidates, candidates.begin() + most, better);
    candidates.resize(most);
  }
  std::ranges::sort(candidates, better);
}

void Suppressor::Restart(float threshold, float decay) {
  threshold_ = threshold;
  decay_ = decay;
  kept_.clear();
}

bool Suppressor::Admit(const Box& box) {
  const auto hides = [&](const Box& kept) { return IntersectionOverUnion(box, kept) > threshold_; };
  if (std::ranges::any_of(kept_, hides)) return false;
  kept_.push_back(box);
  if (threshold_ > 0.5F) threshold_ *= decay_;
  return true;
}

}  // namespace infer::layers
