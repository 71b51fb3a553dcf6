#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "infer/blob.hpp"
#include "src/plan/graph.hpp"

namespace infer::plan {

/// A blob while it is being lowered. Read channels-first, `value` has the blob's floats in the
/// blob's order, but it may cut them into other axes than `shape` does. So reshaping is free, and
/// data is moved only when an op needs its channels on another axis.
struct Tensor {
  Shape shape;
  ValueId value = kNoValue;

  Tensor Reshaped(const Shape& new_shape) const { return {new_shape, value}; }
};

/// Axes [first, end) of a tensor, taken as one.
struct Axes {
  int first = 1;
  int end = first + 1;
};

/// Lets layers speak of blobs and axes, and turns that into a Graph of channels-last values.
class Builder {
 public:
  using ConstantOf = std::function<std::shared_ptr<Constant>(const Blob& weight)>;

  explicit Builder(ConstantOf constant_of) : constant_of_(std::move(constant_of)) {}

  /// The ops added from now on stand for this layer.
  void BeginLayer(int layer) { layer_ = layer; }
  Graph Finish() && { return std::move(graph_); }

  std::shared_ptr<Constant> constant(const Blob& weight) const { return constant_of_(weight); }

  Tensor Import(const Shape& shape, int slot);

  Tensor Literal(const Shape& shape, std::vector<float> values);

  // `x` and `out` are N, C, H, W.
  Tensor Resize(const Tensor& x, const Resample& resample);
  Tensor Convolve(const Tensor& x, Convolution convolution, const Shape& out);
  Tensor Pool(const Tensor& x, const Pooling& pooling, const Shape& out);
  Tensor LocateMaxima(const Tensor& x, const Window& window, const Shape& out);

  /// `indices` has the shape of `x`. Becomes an Unpool where that gives the same.
  Tensor Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
                 const Shape& out);

  /// A Cell. Its `inputs` and `out` are streams x channels.
  Tensor RnnCell(std::span<const Tensor> inputs, const Shape& out);

  /// An op that keeps the shape and has `channels` for its channels, such as an Affine.
  Tensor PerChannel(const Tensor& x, Axes channels, Primitive primitive,
                    Activation activation = {});

  /// activation(x * scale + bias), alike for all values. kLeaky takes one slope here.
  Tensor Map(const Tensor& x, Activation activation, float scale = 1, float bias = 0);

  /// `a` and `b` have the same shape.
  Tensor Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise);

  /// `b` has the shape of `axes` of `a`, and is repeated along the others.
  Tensor Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise);

  /// Axis i of the result is axis `order[i]` of `x`.
  Tensor Permute(const Tensor& x, std::span<const int> order);

  Tensor Join(std::span<const Tensor> parts, int axis, const Shape& out);

  /// The part of `x` that starts at `offset` on `axis` and has the shape `out`.
  Tensor Cut(const Tensor& x, int axis, int offset, const Shape& out);

 private:
  struct Conversion {
    Extent extent;
    ValueId value;
  };

  ValueId Add(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
              Activation activation = {});
  ValueId Convert(ValueId value, const Extent& to);
  ValueId WithChannels(const Tensor& x, Axes channels);

  ConstantOf constant_of_;
  Graph graph_;
  int layer_ = 0;
  std::size_t table_bytes_ = 0;
  std::vector<std::vector<Conversion>> conversions_;  // For each value, those made already.
};

}  // namespace infer::plan
