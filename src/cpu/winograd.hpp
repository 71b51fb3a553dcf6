#pragma once

// The numbers of Winograd's convolution, which is Toom-Cook multiplication of polynomials. A tile
// with `side` points along an axis gives `side - kernel + 1` results. In order, the points are 0,
// pairs p and -p, and infinity.

#include <array>

namespace infer::cpu::winograd {

inline constexpr int kMaxSide = 12;
inline constexpr int kMaxPoints = 64;  // In a tile.

constexpr int Pairs(int side) { return side / 2 - 1; }

/// The positive point of a pair. These were picked for their small rounding error, which for a
/// side of 6 is a third of what the customary 1 and 2 give.
constexpr double Point(int side, int pair) {
  constexpr double kPoints[5][5] = {
      {1}, {0.75, 1.25}, {0.5, 1, 1.875}, {0.375, 0.875, 1.25, 2}, {0.375, 0.75, 1, 1.375, 2.5}};
  return kPoints[Pairs(side) - 1][pair];
}

constexpr double Power(double x, int exponent) {
  return exponent == 0 ? 1 : x * Power(x, exponent - 1);
}

using Polynomial = std::array<double, kMaxSide / 2>;  // In x squared, from the constant term up.

/// The product of (x^2 - p^2) over all pairs but `skipped`.
constexpr Polynomial Vanishing(int side, int skipped = -1) {
  Polynomial product = {1};
  for (int pair = 0; pair < Pairs(side); ++pair) {
    if (pair == skipped) continue;
    for (int i = Pairs(side); i >= 0; --i) {
      product[i] = (i > 0 ? product[i - 1] : 0) - Power(Point(side, pair), 2) * product[i];
    }
  }
  return product;
}

/// What `point` takes of a filter's `tap`. It includes the divisions of the interpolation, which
/// the other two transforms are thus spared.
constexpr double FilterShare(int side, int kernel, int point, int tap) {
  if (point == 0) return tap == 0 ? 1 / Vanishing(side)[0] : 0;
  if (point == side - 1) return tap == kernel - 1 ? 1 : 0;
  const int pair = (point - 1) / 2;
  const double p = point % 2 == 1 ? Point(side, pair) : -Point(side, pair);
  double divisor = 0;
  for (int i = 0; i < Pairs(side); ++i) divisor += Vanishing(side, pair)[i] * Power(p, 2 * i);
  return Power(p, tap) / (2 * p * p * divisor);
}

}  // namespace infer::cpu::winograd
