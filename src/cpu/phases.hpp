#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "src/plan/primitives.hpp"

namespace infer::cpu {

/// The taps of one axis of a deconvolution, sorted by *phase*: output coordinates that leave the
/// same remainder when divided by the stride are all reached through the same taps.
class Phases {
 public:
  struct Phase {
    std::vector<int> taps{};      // Falling, so that the inputs that they reach are in order.
    std::size_t taps_before = 0;  // In the phases before this one.
  };

  explicit Phases(const plan::Slide& slide) : slide_(slide) {
    for (int tap = slide.kernel - 1; tap >= 0; --tap) {
      phases_[std::ptrdiff_t{tap} * slide.dilation % slide.stride].taps.push_back(tap);
    }
    std::size_t taps = 0;
    for (auto& [remainder, phase] : phases_)
      phase.taps_before = std::exchange(taps, taps + phase.taps.size());
  }

  /// Where the taps of a pair of phases start, if they are listed as ForEachTap lists them.
  static std::size_t FirstTap(const Phase& ys, const Phase& xs, int kernel_width) {
    return ys.taps_before * kernel_width + xs.taps_before * ys.taps.size();
  }

  /// Calls `body(tap)` for all of a window's taps, numbered as in Caffe, by pairs of phases.
  template <class Body>
  static void ForEachTap(const Phases& down, const Phases& across, const Body& body) {
    for (const auto& ys : down.phases_) {
      for (const auto& xs : across.phases_) {
        for (const std::size_t ky : ys.second.taps) {
          for (const int kx : xs.second.taps) body(ky * across.slide_.kernel + kx);
        }
      }
    }
  }

  const Phase& of(std::ptrdiff_t coordinate) const {
    const auto found = phases_.find((coordinate + slide_.pad) % slide_.stride);
    return found != phases_.end() ? found->second : none_;
  }

  /// The input coordinate that reaches `coordinate` through `tap`, which is of its phase.
  std::ptrdiff_t Source(std::ptrdiff_t coordinate, std::ptrdiff_t tap) const {
    return (coordinate + slide_.pad - tap * slide_.dilation) / slide_.stride;
  }

 private:
  plan::Slide slide_;
  std::map<std::ptrdiff_t, Phase> phases_;
  Phase none_;
};

}  // namespace infer::cpu
