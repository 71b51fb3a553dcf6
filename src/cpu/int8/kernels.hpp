#pragma once

// The kernels of int8. They count in *words*: four bytes, of adjacent channels in a value and of
// adjacent inputs in a row of weights. A word has the size of a float, so that Source, Sink and all
// that only moves values serve both.

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/cpu/isa.hpp"
#include "src/cpu/kernels.hpp"

namespace infer::cpu {

/// Turns sums into results: activation(sum * scale + bias + residual * residual_scale), and for
/// bytes, that rounded and saturated. Each table is by channel, and padded to whole panels.
struct Requantization {
  const float* scale = nullptr;
  const float* bias = nullptr;
  const float* residual_scale = nullptr;
  const float* slopes = nullptr;  // For a leaky activation, after which `zero` is added.
  const float* zero = nullptr;
  bool residual_in_bytes = false;
  bool in_bytes = false;
};

/// Where the sums of some pixels and channels go.
struct Int8Sink {
  Sink sink;  // At the first of the pixels, and at channel 0. Its bias and slopes are unused.
  Requantization tables;
  int first_channel;  // A multiple of 4.
  int channels;
};

/// Some pixels times adjacent panels of weights.
struct Int8Product {
  Inputs in;
  const std::int32_t* weights;  // Each panel is [rows][columns, rounded up to whole vectors].
  int rows;                     // `in.taps * in.depth`, rounded up to the kernels' `row_grain`.
  float* scratch;               // Of `Int8Kernels::ScratchFloats`; aligned.
  Int8Sink to;
};

/// One row of a depthwise convolution. A word of weights is a column of four rows of the window.
struct Int8DepthwiseRow {
  std::span<const Source> lines;  // For each row of the window. Padding has a stride of 0.
  const float* padding;           // A pixel of zero points.
  int in_width;
  plan::Slide x;
  int width;
  const std::int32_t* weights;  // [panel][groups of four rows][taps along x][panel's columns].
  float* scratch;               // Of `Int8Kernels::ScratchFloats`; aligned.
  Int8Sink to;
};

struct Int8Kernels {
  static constexpr int kPanelVectors = 4;

  /// The most pixels that are worked on at once.
  static constexpr int kTilePixels = 32;

  const char* name;  // That of the dot product.
  int lanes;
  int row_grain;

  /// Roughly how many times the multiply-adds of fp32 the product does in the same time.
  float speed;

  // Neighbouring weights of a word, the first two or the last two, must not sum to more than 128 in
  // magnitude. Then no instruction set saturates, and all give the same sums.
  void (*product)(const Int8Product& product);
  void (*depthwise)(const Int8DepthwiseRow& row);

  /// Takes the sink's residual for the whole of each sum.
  void (*quantize)(int pixels, const Int8Sink& to);

  int panel_columns() const { return kPanelVectors * lanes; }

  /// In words: an odd number of cache lines, so that pixels do not compete for one set of L1.
  static std::ptrdiff_t PixelStride(int rows) { return (rows + 15) / 16 * 16 | 16; }

  static std::size_t ScratchFloats(int pixels, int rows) {
    return (pixels + kTilePixels + 1) * PixelStride(rows);
  }

  std::size_t ScratchFloats(const plan::Window& window) const {
    return (std::int64_t{kTilePixels} * window.x.stride + window.x.reach()) *
           ((window.y.kernel + 3) / 4) * panel_columns();
  }
};

/// Those with the best dot product that the machine has, up to `most`. `isa` must be available.
const Int8Kernels& Int8KernelsFor(Isa isa, DotProduct most);

}  // namespace infer::cpu
