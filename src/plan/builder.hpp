#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "infer/error.hpp"
#include "infer/ops.hpp"
#include "src/plan/primitives.hpp"

namespace infer::plan {

/// Axes [first, end) of a tensor, taken as one.
struct Axes {
  int first = 1;
  int end = first + 1;
};

/// A convolution over the axes after the channels, with a slide for each.
struct Filter {
  std::span<const Slide> slides;
  const Blob* weights;
  const Blob* bias;  // May be null.
  int groups = 1;
  bool transposed = false;
};

/// A pooling over the two or three axes after the channels.
struct PoolingWindows {
  Pooling::Kind kind;
  std::vector<Slide> slides;

  /// For each axis, how far a window may reach beyond the input. That gives their number on an
  /// input of any size.
  std::vector<int> overhangs;
};

/// The operation has no form in what this builder makes.
class NoSuchForm : public Error {
 public:
  using Error::Error;
};

/// What stands behind Ops: the verbs that a layer is made of, on tensors in Caffe's layouts.
/// GraphBuilder makes a plan of them, and onnx::Builder an ONNX graph.
///
/// The methods of Ops check their arguments and call those below, which trust theirs. Built-in
/// layers call these too, for what the public set does not have. An `out` is the result's shape.
class Builder : public Ops {
 public:
  /// Null for a Blob that is no weight.
  using ConstantOf = std::function<std::shared_ptr<plan::Constant>(const Blob& weight)>;

  virtual ~Builder() = default;

  static Builder& Of(Ops& ops) { return static_cast<Builder&>(ops); }

  /// What a layer gets for a top: a shape without a value.
  static Tensor Unassigned(const Shape& shape);
  static bool IsAssigned(const Tensor& x) { return x.value_ >= 0; }

  /// Throws unless this builder has made `x`.
  int ValueOf(const Tensor& x) const;

  /// The weight that `blob` is, or else a copy of it.
  std::shared_ptr<plan::Constant> Weights(const Blob& blob) const;

  virtual Tensor Literal(const Shape& shape, std::vector<float> values) = 0;

  /// A transposed one has at most two slides, and any other three, unless it is for ONNX.
  virtual Tensor Convolve(const Tensor& x, const Filter& filter, const Shape& out) = 0;

  /// `x` is rows x inputs. The other arguments are those of InnerProduct.
  virtual Tensor MultiplyRows(const Tensor& x, const Blob& weights, const Blob* bias,
                              bool inputs_first) = 0;

  virtual Tensor Pool(const Tensor& x, const PoolingWindows& windows, const Shape& out) = 0;

  /// An Affine, an Lrn, a Softmax, a Normalize or a Shuffle, with `channels` for its channels.
  virtual Tensor PerChannel(const Tensor& x, Axes channels, Primitive primitive) = 0;

  /// kLeaky takes one slope, or one for each index of axis 1.
  virtual Tensor Activate(const Tensor& x, Activation activation) = 0;
  virtual Tensor ScaleAndShift(const Tensor& x, float scale, float shift) = 0;

  /// `a` and `b` are broadcast to `out`, as in NumPy.
  virtual Tensor Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise,
                         const Shape& out) = 0;

  /// `b` has the shape of `axes` of `a`, and is repeated along the others.
  virtual Tensor Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise) = 0;

  /// Axis i of the result is axis `order[i]` of `x`.
  virtual Tensor Reorder(const Tensor& x, std::span<const int> order) = 0;

  /// Mirrors some of the last two of four axes, or any one axis.
  virtual Tensor Reverse(const Tensor& x, std::span<const int> axes) = 0;

  virtual Tensor Join(std::span<const Tensor> parts, int axis, const Shape& out) = 0;

  /// So many copies of `x`, joined along `axis`.
  virtual Tensor Repeat(const Tensor& x, int axis, int times) = 0;

  /// The part of `x` that starts at `offset` on `axis`.
  virtual Tensor Cut(const Tensor& x, int axis, int offset, const Shape& out) = 0;

  /// The same with an offset for each axis.
  virtual Tensor Crop(const Tensor& x, std::span<const int> offsets, const Shape& out) = 0;

 protected:
  explicit Builder(ConstantOf constant_of);

  Tensor Wrap(const Shape& shape, int value) const;

 private:
  std::uint64_t serial_;
  ConstantOf constant_of_;
};

}  // namespace infer::plan
