#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/cpu/row_step.hpp"

namespace infer::cpu {

/// Stands in for im2col: points at the input under each tap of some pixels of a convolution.
class WindowTable {
 public:
  /// `padding` is a pixel of the input that stands for zeros, if that is not all zeros.
  explicit WindowTable(const Task& task, std::vector<float> padding = {});

  /// In floats, for a table of so many pixels.
  std::size_t scratch_size(int pixels) const;

  /// Builds the table for the output's `pixels` in `scratch`. It is for the first group.
  void Fill(const Lines& lines, Range pixels, float* scratch) const;

  /// What Fill returns, without the work, if it was the last to write to `scratch`.
  Inputs Filled(int pixels, float* scratch) const {
    return {reinterpret_cast<const float**>(scratch), 0, pixels, runs_, depth_ * run_};
  }

 private:
  void PointAlong(Source line, std::ptrdiff_t x, std::span<const float*> entries,
                  float*& staging) const;

  const plan::Window& window_;
  const Operand& in_;
  const Operand& out_;
  int depth_;
  int run_ = 1;               // The adjacent taps that share an entry.
  int runs_;                  // In a window.
  std::vector<float> zeros_;  // A run of padding.
};

}  // namespace infer::cpu
