#pragma once

// How a warp multiplies its part of a block's operands, which lie in shared memory.

#include "src/gpu/kernels/fast/common.hpp"

namespace infer::gpu::fast {

/// Rows of `kUnits` units of 16 bytes each. A row's units are permuted, so that the same unit of
/// eight adjacent rows covers all banks of the shared memory.
template <int kRows, int kUnits>
struct alignas(128) SharedMatrix {
  static_assert(kUnits % 8 == 0);

  float values[kRows][kUnits * kWidth<float>];

  /// A constant `more_rows` becomes part of the instruction if it is a multiple of 8.
  INFER_DEVICE float* Unit(int row, int unit, int more_rows = 0) {
    return &values[row + more_rows][(unit ^ ((row + more_rows % 8) & 7)) * kWidth<float>];
  }
};

/// Each step of a product takes this many units of each row.
inline constexpr int kStepUnits = 2;

/// Keeps kRows x kColumns sums in the registers of a warp. The lanes form a grid of 8 x 4, which is
/// repeated over the sums.
template <int kRows, int kColumns>
class WarpProduct {
 public:
  /// Each pair of lanes reads the same row, and each second pair the same column, which halves the
  /// time that shared memory takes for a load of 16 bytes.
  INFER_DEVICE WarpProduct(int lane, int top, int left)
      : row_(top + (lane >> 1 & 1) + (lane >> 2 & 6)),
        column_(left + (lane & 1) + (lane >> 1 & 2)) {}

  template <class A, class B>
  INFER_DEVICE void Step(A& a, B& b, int first_unit) {
    constexpr int N = kWidth<float>;
    INFER_UNROLL
    for (int unit = 0; unit < kStepUnits; ++unit) {
      Vector<N> rows[kRows / 8];
      INFER_UNROLL
      for (int i = 0; i < kRows / 8; ++i) rows[i] = Load<N>(a.Unit(row_, first_unit + unit, 8 * i));
      INFER_UNROLL
      for (int j = 0; j < kColumns / 4; ++j) {
        const auto column = Load<N>(b.Unit(column_, first_unit + unit, 4 * j));
        INFER_UNROLL
        for (int k = 0; k < N; ++k) {
          INFER_UNROLL
          for (int i = 0; i < kRows / 8; ++i)
            sums_[i][j] = MultiplyAdd(rows[i][k], column[k], sums_[i][j]);
        }
      }
    }
  }

  template <class Matrix>
  INFER_DEVICE void Store(Matrix& to) const {
    INFER_UNROLL
    for (int i = 0; i < kRows / 8; ++i) {
      INFER_UNROLL
      for (int j = 0; j < kColumns / 4; ++j) to[row_ + 8 * i][column_ + 4 * j] = sums_[i][j];
    }
  }

 private:
  int row_;
  int column_;
  float sums_[kRows / 8][kColumns / 4] = {};
};

}  // namespace infer::gpu::fast
