#pragma once

// The shapes for which the implicit GEMM kernel is compiled.

#include <algorithm>
#include <array>

namespace infer::gpu {

/// A block's share of the results: `rows` output pixels by `columns` output channels.
struct GemmTile {
  int rows;
  int columns;
  int warp_rows;
  int warp_columns;
  int splits;        // How many warps share each sum. That keeps the card busy on a small layer.
  int units;         // How far a stage reaches along the sums, in units of 16 bytes.
  int stages;        // In shared memory at one time.
  int least_blocks;  // That the compiler must fit into a multiprocessor's registers.

  /// The stages and the finished sums use the same memory. Each row also has its window's place.
  constexpr int shared_bytes() const {
    return std::max(stages * (rows + columns) * units * 16, splits * rows * (columns + 4) * 4) +
           rows * 16;
  }
};

/// The first three are for a small batch, and the fourth for a layer with few outputs.
inline constexpr auto kGemmTiles = std::to_array<GemmTile>({
    {16, 16, 16, 16, 8, 32, 3, 1},
    {32, 32, 32, 32, 8, 16, 3, 1},
    {64, 64, 32, 32, 2, 8, 3, 2},
    {128, 32, 32, 32, 1, 8, 2, 4},
    {128, 64, 64, 32, 1, 8, 2, 3},
});

}  // namespace infer::gpu
