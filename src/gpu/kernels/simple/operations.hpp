#pragma once

// The operations that have faster methods too. As simple kernels they are the specification of
// those methods, and the fallback: `At` gives any one result, which is what a method is checked
// against.

#include <cfloat>
#include <variant>

#include "src/gpu/kernels/tensor.hpp"

namespace infer::gpu {

/// A copy, an Affine, or what a library leaves undone of a convolution's epilogue.
struct ApplyKernel {
  int count;
  int channels;
  Tensor in;
  Tensor out;
  Epilogue epilogue{};

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    return epilogue(in.Load(pixel, channel), pixel, channel);
  }
};

struct EltwiseKernel {
  int count;
  int channels;
  plan::Eltwise eltwise;
  int repeats;  // How many pixels of `in` meet each pixel of `second`.
  Tensor in;
  Tensor second;
  Tensor out;
  Epilogue epilogue;

  INFER_HOST_DEVICE float Combine(float a, float b) const {
    using Kind = plan::Eltwise::Kind;
    if (eltwise.kind == Kind::kProduct) return a * b;
    if (eltwise.kind == Kind::kMax) return a > b ? a : b;
    return a * eltwise.first_coefficient + b * eltwise.second_coefficient;
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    const float result = Combine(in.Load(pixel, channel), second.Load(pixel / repeats, channel));
    return epilogue(result, pixel, channel);
  }
};

/// Each picture of `in` has `channels` pixels of `in_channels`, and that of `out` the reverse.
struct TransposeKernel {
  int count;
  int channels;
  int in_channels;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    return in.Load(pixel / in_channels * channels + channel, pixel % in_channels);
  }
};

using plan::Cover;

/// cuDNN's pooling neither rounds nor averages as Caffe's does.
struct PoolKernel {
  int count;
  int channels;
  plan::Pooling pooling;
  Map from;
  Map to;
  Tensor in;
  Tensor out;

  struct Pooled {
    float value;
    int index;  // Of the first maximum within its picture, or -1.
  };

  INFER_HOST_DEVICE bool takes_maximum() const { return pooling.kind == plan::Pooling::Kind::kMax; }

  INFER_HOST_DEVICE Pooled Pool(int pixel, int channel) const {
    const int row = pixel / to.w;
    const Cover ys(pooling.window.y, row % to.h, from.h);
    const Cover xs(pooling.window.x, pixel % to.w, from.w);
    if (ys.empty() || xs.empty()) return {0, -1};
    const float cells = static_cast<float>(ys.padded) * static_cast<float>(xs.padded);
    double sum = 0;
    Pooled largest{-FLT_MAX, -1};
    for (int y = ys.begin; y < ys.end; ++y) {
      for (int x = xs.begin; x < xs.end; ++x) {
        const float value = in.Load((row / to.h * from.h + y) * from.w + x, channel);
        if (!takes_maximum()) sum += value;
        if (value > largest.value) largest = {value, y * from.w + x};
      }
    }
    if (takes_maximum()) return largest;
    return {static_cast<float>(sum) / cells, -1};
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const { return Pool(pixel, channel).value; }
};

struct LrnKernel {
  int count;
  int channels;
  plan::Lrn lrn;
  Tensor in;
  Tensor out;

  INFER_HOST_DEVICE float Weight(float squares) const {
    return powf(lrn.k + lrn.alpha / static_cast<float>(lrn.size) * squares, -lrn.beta);
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    float squares = 0;
    for (int offset = -(lrn.size / 2); offset <= lrn.size / 2; ++offset) {
      if (offset < -channel || offset >= channels - channel) continue;
      const float value = in.Load(pixel, channel + offset);
      squares += value * value;
    }
    return in.Load(pixel, channel) * Weight(squares);
  }
};

/// A softmax or an L2 normalisation. Both divide a term for each channel by a total over the pixel.
struct NormalizeKernel {
  int count;
  int channels;
  bool softmax;
  float eps;
  Tensor in;
  Tensor out;

  /// `largest` is that of the pixel's values, and matters only to a softmax.
  INFER_HOST_DEVICE float Term(float x, float largest) const {
    return softmax ? expf(x - largest) : x;
  }

  INFER_HOST_DEVICE float Summand(float term) const { return softmax ? term : term * term; }
  INFER_HOST_DEVICE float Total(float sum) const { return softmax ? sum : sqrtf(eps + sum); }

  struct Statistics {
    float largest;
    float total;
  };

  INFER_HOST_DEVICE Statistics Gather(int pixel) const {
    float largest = -FLT_MAX;
    for (int c = 0; c < channels; ++c) largest = fmaxf(largest, in.Load(pixel, c));
    double sum = 0;
    for (int c = 0; c < channels; ++c) sum += Summand(Term(in.Load(pixel, c), largest));
    return {largest, Total(static_cast<float>(sum))};
  }

  INFER_HOST_DEVICE float At(int pixel, int channel, const Statistics& statistics) const {
    return Term(in.Load(pixel, channel), statistics.largest) / statistics.total;
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    return At(pixel, channel, Gather(pixel));
  }
};

/// Convolution by its definition.
struct ConvolveKernel {
  int count;
  int channels;
  plan::Window window;
  int groups;
  bool transposed;
  Map from;
  Map to;
  Tensor in;
  Tensor weights;  // A pixel for each coarse channel and tap; a channel for each fine one.
  Tensor out;
  Epilogue epilogue;

  INFER_HOST_DEVICE int taps() const { return window.y.kernel * window.x.kernel; }

  // The coarse side is the output, or the input of a deconvolution.
  int coarse_channels() const { return transposed ? from.c : to.c; }
  int fine_channels_in_group() const { return (transposed ? to.c : from.c) / groups; }
  int pictures() const { return count / channels / to.area(); }

  /// The row or the column of the input under `tap`, or -1.
  INFER_HOST_DEVICE int Source(const plan::Slide& slide, int index, int tap, int length) const {
    const std::int64_t reach = std::int64_t{tap} * slide.dilation - slide.pad;
    if (transposed && (index - reach) % slide.stride != 0) return -1;
    const std::int64_t source =
        transposed ? (index - reach) / slide.stride : std::int64_t{index} * slide.stride + reach;
    return source >= 0 && source < length ? static_cast<int>(source) : -1;
  }

  INFER_HOST_DEVICE float At(int pixel, int channel) const {
    const int inputs = from.c / groups, outputs = to.c / groups, first = channel / outputs * inputs;
    const int row = pixel / to.w;
    float sum = 0;
    for (int tap = 0; tap < taps(); ++tap) {
      const int y = Source(window.y, row % to.h, tap / window.x.kernel, from.h);
      const int x = Source(window.x, pixel % to.w, tap % window.x.kernel, from.w);
      if (y < 0 || x < 0) continue;
      const int source = (row / to.h * from.h + y) * from.w + x;
      for (int k = 0; k < inputs; ++k) {
        const float weight = transposed
                                 ? weights.Load((first + k) * taps() + tap, channel % outputs)
                                 : weights.Load(channel * taps() + tap, k);
        sum += in.Load(source, first + k) * weight;
      }
    }
    return epilogue(sum, pixel, channel);
  }
};

/// Each has `count` results, in pixels of `channels`, that go to `out`.
using Operation = std::variant<ApplyKernel, EltwiseKernel, TransposeKernel, PoolKernel, LrnKernel,
                               NormalizeKernel, ConvolveKernel>;

/// The functor that computes an operation by its definition.
template <class Definition>
struct ByDefinition {
  explicit ByDefinition(const Definition& operation) : count(operation.count), op(operation) {}

  int count;
  Definition op;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / op.channels, channel = i % op.channels;
    op.out.Store(pixel, channel, op.At(pixel, channel));
  }
};

/// Takes a pixel at a time, so that its total is computed once.
template <>
struct ByDefinition<NormalizeKernel> {
  explicit ByDefinition(const NormalizeKernel& operation)
      : count(operation.count / operation.channels), op(operation) {}

  int count;
  NormalizeKernel op;

  INFER_HOST_DEVICE void operator()(int pixel) const {
    const auto statistics = op.Gather(pixel);
    for (int c = 0; c < op.channels; ++c) op.out.Store(pixel, c, op.At(pixel, c, statistics));
  }
};

}  // namespace infer::gpu
