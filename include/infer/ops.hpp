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

/// A symbolic array of floats, which a later Forward will compute. It has a shape but no values,
/// and is valid only during the call of `Layer::Lower` in which it was made.
class INFER_API Tensor {
 public:
  Tensor() = default;

  const Shape& shape() const { return shape_; }

  /// The same values in the same order, with another shape. This adds no computation by itself.
  /// Throws unless `shape` has the same number of values.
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

  /// Rounds the output size up, as Caffe does by default, so the last window may overhang the
  /// input.
  bool round_up = true;
};

/// The operations with which `Layer::Lower` describes a layer. They use Caffe's layouts and give
/// Caffe's results. A call computes nothing: it adds an operation to the Net's graph, where it is
/// fused with those of other layers and can run on any device. Each throws an Error if its
/// arguments are invalid. A negative axis counts from the end.
class INFER_API Ops {
 public:
  Ops(const Ops&) = delete;
  Ops& operator=(const Ops&) = delete;

  /// A constant with the current values of `blob`.
  Tensor Constant(const Blob& blob);

  // `weights` and `bias` are usually the layer's own weight blobs. Any other Blob is copied.

  /// `x` is N x C x H x W, and `weights` is outputs x C/groups x height x width. If `transposed` is
  /// set, `weights` is C x outputs/groups x height x width. Both `x` and `weights` may omit their
  /// last axis, or their last two.
  Tensor Convolution(const Tensor& x, const Blob& weights, const Blob* bias = nullptr,
                     const ConvolutionOptions& options = {});

  /// A matrix product over the last axis of `x`. `weights` is outputs x inputs, or inputs x outputs
  /// if `inputs_first` is set.
  Tensor InnerProduct(const Tensor& x, const Blob& weights, const Blob* bias = nullptr,
                      bool inputs_first = false);

  // `x` is N x C x H x W. The divisor of an average includes the padding.
  Tensor MaxPool(const Tensor& x, const PoolingOptions& options);
  Tensor AveragePool(const Tensor& x, const PoolingOptions& options);

  // Element-wise operations, which broadcast as in NumPy. Add is a * a_factor + b * b_factor.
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

  /// The indices [`begin`, `end`) along `axis`.
  Tensor Slice(const Tensor& x, int axis, int begin, int end);

 private:
  friend class plan::Builder;

  Ops() = default;
  ~Ops() = default;
};

/// A layer that is described with Ops. Its Forward_cpu is the reference implementation, which runs
/// only with `NetOptions::reference`, or when a blob is empty.
class LoweredLayer : public Layer {
 public:
  LayerTraits traits() const override { return {.form = Form::kLowered}; }
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override = 0;
};

}  // namespace infer
