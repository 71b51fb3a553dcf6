#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "infer/blob.hpp"
#include "infer/export.hpp"
#include "infer/layer.hpp"

namespace infer {

namespace plan {
class Builder;
}  // namespace plan

/// Stands for an array of floats that a Forward will compute. It has a shape but no values, and is
/// valid during the call of Lower in which it was made.
class INFER_API Tensor {
 public:
  Tensor() = default;

  const Shape& shape() const { return shape_; }

  /// The same values in the same order. It costs nothing by itself. Throws unless `shape` has as
  /// many values.
  Tensor Reshaped(const Shape& shape) const;

 private:
  friend class plan::Builder;

  Shape shape_;
  int value_ = -1;
  std::uint64_t builder_ = 0;
};

/// Each pair is for the height and the width.
struct ConvolutionOptions {
  std::array<int, 2> stride{1, 1};
  std::array<int, 2> pad{0, 0};
  std::array<int, 2> dilation{1, 1};
  int groups = 1;

  /// Makes it Caffe's Deconvolution.
  bool transposed = false;
};

struct PoolingOptions {
  std::array<int, 2> kernel{1, 1};
  std::array<int, 2> stride{1, 1};
  std::array<int, 2> pad{0, 0};

  /// Whether a last window may overhang the input, as it does in Caffe by default.
  bool round_up = true;
};

/// The operations in which a layer describes itself, in Caffe's layouts and with Caffe's results.
/// They compute nothing, but add to the Net's plan, which fuses them with those of other layers and
/// runs them on any device. Each throws an Error if its arguments do not fit. A negative axis
/// counts from the end.
class INFER_API Ops {
 public:
  Ops(const Ops&) = delete;
  Ops& operator=(const Ops&) = delete;

  /// The values that `blob` has now.
  Tensor Constant(const Blob& blob);

  // `weights` and `bias` are the layer's own, or any other Blobs, which are then copied.

  /// `x` is N x C x H x W, and `weights` is outputs x C/groups x height x width; if `transposed`,
  /// it is C x outputs/groups x height x width. Both may lack the last axis, or the last two.
  Tensor Convolution(const Tensor& x, const Blob& weights, const Blob* bias = nullptr,
                     const ConvolutionOptions& options = {});

  /// Multiplies along the last axis. `weights` is outputs x inputs, or else inputs x outputs.
  Tensor InnerProduct(const Tensor& x, const Blob& weights, const Blob* bias = nullptr,
                      bool inputs_first = false);

  // `x` is N x C x H x W. An average counts the padding.
  Tensor MaxPool(const Tensor& x, const PoolingOptions& options);
  Tensor AveragePool(const Tensor& x, const PoolingOptions& options);

  // Value by value, with shapes broadcast as in NumPy.
  Tensor Add(const Tensor& a, const Tensor& b, float a_factor = 1, float b_factor = 1);
  Tensor Multiply(const Tensor& a, const Tensor& b);
  Tensor Maximum(const Tensor& a, const Tensor& b);

  /// x * scale + shift.
  Tensor Linear(const Tensor& x, float scale, float shift = 0);

  Tensor Relu(const Tensor& x, float negative_slope = 0);
  Tensor Clip(const Tensor& x, float low, float high);
  Tensor Elu(const Tensor& x, float alpha = 1);
  Tensor Sigmoid(const Tensor& x);
  Tensor Tanh(const Tensor& x);
  Tensor Exp(const Tensor& x);
  Tensor Log(const Tensor& x);
  Tensor Power(const Tensor& x, float exponent);

  /// log(1 + exp(x)).
  Tensor Softplus(const Tensor& x);

  /// 1 where x > threshold, else 0.
  Tensor Threshold(const Tensor& x, float threshold = 0);

  Tensor Softmax(const Tensor& x, int axis);

  /// Axis i of the result is axis `order[i]` of `x`.
  Tensor Permute(const Tensor& x, const Shape& order);

  Tensor Concat(std::span<const Tensor> parts, int axis);

  /// Indices `begin` up to, but without, `end` of an axis.
  Tensor Slice(const Tensor& x, int axis, int begin, int end);

 private:
  friend class plan::Builder;

  Ops() = default;
  ~Ops() = default;
};

/// A layer that describes itself with Ops. Its Forward_cpu is then the specification: it runs with
/// `NetOptions::reference`, and when a blob is empty.
class LoweredLayer : public Layer {
 public:
  LayerTraits traits() const override { return {.form = Form::kLowered}; }
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override = 0;
};

}  // namespace infer
