#pragma once

#include <algorithm>
#include <cstddef>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// Cuts the rows of a panel into blocks, each of which is some whole taps or a part of one. All
/// tiles pass over one block before the next, so a panel that is too deep for the cache is still
/// fetched only once.
class DepthBlocks {
 public:
  DepthBlocks(int taps, int depth, int most_rows)
      : taps_(taps),
        depth_(depth),
        block_taps_(CeilDiv(taps, CeilDiv(taps, std::max(most_rows / depth, 1)))),
        block_depth_(
            std::min(depth, RoundUp(CeilDiv(depth, CeilDiv(depth, most_rows)), kLineFloats))),
        in_tap_(CeilDiv(depth, block_depth_)),
        count_(CeilDiv(taps, block_taps_) * in_tap_) {}

  int count() const { return count_; }

  /// The rows of the panel that come before a block.
  std::ptrdiff_t first_row(int block) const { return tap(block) * depth_ + input(block); }

  /// The inputs that a block multiplies. No block has more of them than the first.
  Inputs Part(const Inputs& whole, int block) const {
    return {.table = whole.table + tap(block) * whole.pixels,
            .shift = whole.shift + input(block),
            .pixels = whole.pixels,
            .taps = std::min<int>(block_taps_, taps_ - tap(block)),
            .depth = std::min(block_depth_, depth_ - input(block))};
  }

 private:
  std::ptrdiff_t tap(int block) const { return std::ptrdiff_t{block / in_tap_} * block_taps_; }
  int input(int block) const { return block % in_tap_ * block_depth_; }

  int taps_;
  int depth_;
  int block_taps_;
  int block_depth_;
  int in_tap_;  // The blocks that each tap is cut into.
  int count_;
};

}  // namespace infer::cpu
