#pragma once

// Our own GPU kernels. Each is a functor that computes result i of `count`, with no shared memory,
// no atomics and no order among the results. So one launcher serves them all, and a loop on the
// host runs the very same code in the tests. Adjacent results are adjacent in memory.

#include <cfloat>
#include <variant>

#include "src/gpu/place_kernels.hpp"
#include "src/gpu/tensor.hpp"

namespace infer::gpu {

/// A copy, an Affine, or what is left of a convolution after cuDNN.
struct ApplyKernel {
  int count;
  int channels;
  Tensor in;
  Tensor out;
  Epilogue epilogue{};

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / channels, channel = i % channels;
    out.Store(pixel, channel, epilogue(in.Load(pixel, channel), pixel, channel));
  }
};

/// Swaps the `pixels` and the `channels` of each picture of `in`.
struct TransposeKernel {
  int count;
  int pixels;
  int channels;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int row = i / pixels, pixel = i % pixels;
    out.Store(row, pixel, in.Load(row / channels * pixels + pixel, row % channels));
  }
};

struct ShuffleKernel {
  int count;
  int channels;
  int groups;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / channels, channel = i % channels;
    out.Store(pixel, channel,
              in.Load(pixel, channel % groups * (channels / groups) + channel / groups));
  }
};

struct EltwiseKernel {
  int count;
  int channels;
  plan::Eltwise eltwise;
  int repeats;  // How many pixels of `first` meet each pixel of `second`.
  Tensor first;
  Tensor second;
  Tensor out;
  Epilogue epilogue;

  INFER_HOST_DEVICE void operator()(int i) const {
    using Kind = plan::Eltwise::Kind;
    const int pixel = i / channels, channel = i % channels;
    const float a = first.Load(pixel, channel), b = second.Load(pixel / repeats, channel);
    float result = a * eltwise.first_coefficient + b * eltwise.second_coefficient;
    if (eltwise.kind == Kind::kProduct) result = a * b;
    if (eltwise.kind == Kind::kMax) result = a > b ? a : b;
    out.Store(pixel, channel, epilogue(result, pixel, channel));
  }
};

/// cuDNN's pooling neither rounds nor averages as Caffe's does.
struct PoolKernel {
  int count;
  plan::Pooling pooling;
  Map from;
  Map to;
  Tensor in;
  Tensor out;
  bool locates = false;  // Whether it gives the place of the maximum instead.

  struct Cover {
    int begin;
    int end;
    float padded;

    INFER_HOST_DEVICE Cover(const plan::Slide& slide, int place, int length) {
      const std::int64_t start = std::int64_t{place} * slide.stride - slide.pad;
      const std::int64_t edge = std::int64_t{length} + slide.pad;
      const std::int64_t stop = start + slide.kernel < edge ? start + slide.kernel : edge;
      begin = static_cast<int>(start < 0 ? 0 : start < length ? start : length);
      end = static_cast<int>(stop < length ? stop : length);
      padded = static_cast<float>(stop - start);
    }
  };

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / to.c, channel = i % to.c, row = pixel / to.w;
    const Cover ys(pooling.window.y, row % to.h, from.h),
        xs(pooling.window.x, pixel % to.w, from.w);
    float sum = 0, largest = -FLT_MAX;
    int place = -1;
    for (int y = ys.begin; y < ys.end; ++y) {
      for (int x = xs.begin; x < xs.end; ++x) {
        const float value = in.Load((row / to.h * from.h + y) * from.w + x, channel);
        sum += value;
        if (value > largest) {
          largest = value;
          place = y * from.w + x;
        }
      }
    }
    if (locates) return out.Store(pixel, channel, static_cast<float>(place));
    const bool empty = ys.begin >= ys.end || xs.begin >= xs.end;
    const bool max = pooling.kind == plan::Pooling::Kind::kMax;
    out.Store(pixel, channel, empty ? 0 : max ? largest : sum / (ys.padded * xs.padded));
  }
};

struct CellKernel {
  int count;
  int units;
  Tensor fed;
  Tensor recurrent;
  Tensor markers;
  Tensor memory;  // Null but for an LSTM.
  Tensor out;

  INFER_HOST_DEVICE float Gate(int stream, int unit, int which) const {
    const int channel = which * units + unit;
    return fed.Load(stream, channel) + markers.Load(stream, 0) * recurrent.Load(stream, channel);
  }

  INFER_HOST_DEVICE void operator()(int i) const {
    const int stream = i / units, unit = i % units;
    if (memory.data == nullptr) return out.Store(stream, unit, tanhf(Gate(stream, unit, 0)));
    const float marker = markers.Load(stream, 0);
    float cell = Sigmoid(Gate(stream, unit, 0)) * tanhf(Gate(stream, unit, 3));
    if (marker != 0) cell += marker * Sigmoid(Gate(stream, unit, 1)) * memory.Load(stream, unit);
    out.Store(stream, unit, Sigmoid(Gate(stream, unit, 2)) * tanhf(cell));
    out.Store(stream, units + unit, cell);
  }
};

struct LrnKernel {
  int count;
  int channels;
  plan::Lrn lrn;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / channels, channel = i % channels;
    float sum = 0;
    for (int offset = -(lrn.size / 2); offset <= lrn.size / 2; ++offset) {
      if (offset < -channel || offset >= channels - channel) continue;
      const float value = in.Load(pixel, channel + offset);
      sum += value * value;
    }
    const float weight = powf(lrn.k + lrn.alpha / static_cast<float>(lrn.size) * sum, -lrn.beta);
    out.Store(pixel, channel, in.Load(pixel, channel) * weight);
  }
};

/// The largest of some values, and the sum of exp(value - largest).
struct SoftmaxPart {
  float largest;
  float sum;
};

/// The first half of a softmax: `parts` threads share out the channels of each pixel.
struct SoftmaxPartsKernel {
  int count;
  int channels;
  int parts;
  Tensor in;
  SoftmaxPart* out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / parts, first = i % parts, steps = (channels - 1 - first) / parts + 1;
    SoftmaxPart part{-FLT_MAX, 0};
    for (int s = 0; s < steps; ++s)
      part.largest = fmaxf(part.largest, in.Load(pixel, first + s * parts));
    for (int s = 0; s < steps; ++s)
      part.sum += expf(in.Load(pixel, first + s * parts) - part.largest);
    out[i] = part;
  }
};

struct SoftmaxKernel {
  int count;
  int channels;
  int parts;
  const SoftmaxPart* sums;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / channels, channel = i % channels;
    const SoftmaxPart* own = sums + std::ptrdiff_t{pixel} * parts;
    float largest = -FLT_MAX, sum = 0;
    for (int p = 0; p < parts; ++p) largest = fmaxf(largest, own[p].largest);
    for (int p = 0; p < parts; ++p) sum += own[p].sum * expf(own[p].largest - largest);
    out.Store(pixel, channel, expf(in.Load(pixel, channel) - largest) / sum);
  }
};

/// The first half of a Normalize, shared out as that of a softmax is.
struct SquaresKernel {
  int count;
  int channels;
  int parts;
  Tensor in;
  float* out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / parts, first = i % parts, steps = (channels - 1 - first) / parts + 1;
    float sum = 0;
    for (int s = 0; s < steps; ++s) {
      const float value = in.Load(pixel, first + s * parts);
      sum += value * value;
    }
    out[i] = sum;
  }
};

struct NormalizeKernel {
  int count;
  int channels;
  int parts;
  float eps;
  const float* squares;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / channels, channel = i % channels;
    float sum = eps;
    for (int p = 0; p < parts; ++p) sum += squares[pixel * parts + p];
    out.Store(pixel, channel, in.Load(pixel, channel) / sqrtf(sum));
  }
};

struct ResampleKernel {
  int count;
  const plan::Blend* rows;
  const plan::Blend* columns;
  Map from;
  Map to;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE float Across(int pixel, float share, int channel) const {
    const float first = in.Load(pixel, channel);
    return share == 0 ? first : first * (1 - share) + in.Load(pixel + 1, channel) * share;
  }

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / to.c, channel = i % to.c, row = pixel / to.w;
    const plan::Blend y = rows[row % to.h], x = columns[pixel % to.w];
    const int source = (row / to.h * from.h + y.first) * from.w + x.first;
    float value = Across(source, x.share, channel);
    if (y.share != 0)
      value = value * (1 - y.share) + Across(source + from.w, x.share, channel) * y.share;
    out.Store(pixel, channel, value);
  }
};

/// Convolution by its definition: what cuDNN is checked against, and what runs where it fails.
struct ConvolveKernel {
  int count;
  plan::Window window;
  int groups;
  bool backward;
  Map from;
  Map to;
  Tensor in;
  Tensor weights;  // A pixel for each coarse channel and tap; a channel for each fine one.
  Tensor out;
  Epilogue epilogue;

  /// The input's place under `tap`, or -1.
  INFER_HOST_DEVICE int Source(const plan::Slide& slide, int place, int tap, int length) const {
    const std::int64_t reach = std::int64_t{tap} * slide.dilation - slide.pad;
    if (backward && (place - reach) % slide.stride != 0) return -1;
    const std::int64_t source =
        backward ? (place - reach) / slide.stride : std::int64_t{place} * slide.stride + reach;
    return source >= 0 && source < length ? static_cast<int>(source) : -1;
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    const int inputs = from.c / groups, outputs = to.c / groups, first = channel / outputs * inputs;
    const int row = pixel / to.w, taps = window.y.kernel * window.x.kernel;
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const int y = Source(window.y, row % to.h, tap / window.x.kernel, from.h);
      const int x = Source(window.x, pixel % to.w, tap % window.x.kernel, from.w);
      if (y < 0 || x < 0) continue;
      const int source = (row / to.h * from.h + y) * from.w + x;
      for (int k = 0; k < inputs; ++k) {
        const float weight = backward ? weights.Load((first + k) * taps + tap, channel % outputs)
                                      : weights.Load(channel * taps + tap, k);
        sum += in.Load(source, first + k) * weight;
      }
    }
    return epilogue(sum, pixel, channel);
  }

  INFER_HOST_DEVICE void operator()(int i) const {
    out.Store(i / to.c, i % to.c, At(i / to.c, i % to.c));
  }
};

INFER_HOST_DEVICE inline std::uint32_t Scramble(std::uint32_t x) {
  x = (x ^ x >> 15) * 2654435761U;
  x = (x ^ x >> 13) * 2654435761U;
  return x ^ x >> 16;
}

/// Fills a value with numbers from -1 to 1, all of whose bits are in use.
struct NoiseKernel {
  int count;
  int channels;
  std::uint32_t seed;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    out.Store(i / channels, i % channels,
              static_cast<float>(Scramble(Scramble(seed) + i) >> 8) * 0x1p-23F - 1);
  }
};

struct Sample {
  float expected;
  float found;
};

/// Puts what `reference.out` holds beside what it should hold: at the first and the last result,
/// where padding is, and at scattered others.
struct SampleKernel {
  int count;
  ConvolveKernel reference;
  Sample* out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int at = i == 1 ? reference.count - 1 : static_cast<int>(Scramble(i) % reference.count);
    const int pixel = at / reference.to.c, channel = at % reference.to.c;
    out[i] = {reference.At(pixel, channel), reference.out.Load(pixel, channel)};
  }
};

using Kernel = std::variant<ApplyKernel, TransposeKernel, ShuffleKernel, EltwiseKernel, PoolKernel,
                            UnpoolKernel, ZeroKernel, ScatterKernel, CellKernel, LrnKernel,
                            SoftmaxPartsKernel, SoftmaxKernel, SquaresKernel, NormalizeKernel,
                            ResampleKernel, ConvolveKernel, NoiseKernel, SampleKernel>;

}  // namespace infer::gpu
