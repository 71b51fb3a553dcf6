#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "infer/ops.hpp"
#include "src/plan/graph.hpp"

namespace infer::plan {

/// Axes [first, end) of a tensor, taken as one.
struct Axes {
  int first = 1;
  int end = first + 1;
};

/// Turns operations on NCHW tensors into a Graph of channels-last values.
///
/// Read channels-first, a tensor's value has the tensor's floats in the tensor's order, but it may
/// cut them into other axes than the tensor's shape does. So reshaping is free, and data is moved
/// only when an op needs its channels on another axis.
///
/// The methods of Ops check their arguments and call those below, which trust theirs. Built-in
/// layers call these too, for what the public set does not have.
class Builder final : public Ops {
 public:
  /// Null for a Blob that is no weight.
  using ConstantOf = std::function<std::shared_ptr<plan::Constant>(const Blob& weight)>;

  /// A Blob in which a layer carries values from one Forward to the next.
  struct State {
    const Blob* blob;
    int layer;
    ValueId next = kNoValue;
  };

  explicit Builder(ConstantOf constant_of);

  static Builder& Of(Ops& ops) { return static_cast<Builder&>(ops); }

  // For the Net. Inputs of the plan are numbered in the order in which they are asked for.

  /// The ops added from now on stand for this layer.
  void BeginLayer(int layer) { layer_ = layer; }
  Tensor Input(const Shape& shape);
  Tensor Restore(const Shape& shape, const Value& value);

  /// What a layer gets for a top: a shape without a value.
  static Tensor Unassigned(const Shape& shape);
  static bool IsAssigned(const Tensor& x) { return x.value_ != kNoValue; }

  /// Throws unless this builder has made `x`.
  ValueId ValueOf(const Tensor& x) const;

  const std::vector<State>& states() const { return states_; }
  Graph Finish() && { return std::move(graph_); }

  // For layers.

  /// The weight that `blob` is, or else a copy of it.
  std::shared_ptr<plan::Constant> Weights(const Blob& blob) const;

  /// What `state` holds when a Forward starts. WriteState has to follow.
  Tensor ReadState(const Blob& state);
  void WriteState(const Blob& state, const Tensor& next);

  Tensor Literal(const Shape& shape, std::vector<float> values);

  /// Null unless `x` is a Literal. Valid until the next op is added.
  const std::vector<float>* LiteralValues(const Tensor& x) const;

  // `x` and `out` are N, C, H, W.
  Tensor Resize(const Tensor& x, const Resample& resample);
  Tensor Convolve(const Tensor& x, plan::Convolution convolution, const Shape& out);
  Tensor Pool(const Tensor& x, const Pooling& pooling, const Shape& out);
  Tensor LocateMaxima(const Tensor& x, const Window& window, const Shape& out);

  /// From N, C, D, H, W to (N x D), C, H, W, and back for N `clips`. Channels-last, nothing moves.
  Tensor Frames(const Tensor& x);
  Tensor Clips(const Tensor& frames, int clips);

  /// `indices` has the shape of `x`. Becomes an Unpool where that gives the same.
  Tensor Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
                 const Shape& out);

  /// Its `inputs` and `out` are streams x channels.
  Tensor RnnCell(std::span<const Tensor> inputs, const Shape& out);

  /// An op that keeps the shape and has `channels` for its channels, such as an Affine.
  Tensor PerChannel(const Tensor& x, Axes channels, Primitive primitive,
                    Activation activation = {});

  /// An op that treats all values alike, and so takes them as they lie.
  Tensor PerValue(const Tensor& x, Primitive primitive, Activation activation = {});

  /// kLeaky takes one slope here.
  Tensor Activate(const Tensor& x, Activation activation);
  Tensor ScaleAndShift(const Tensor& x, float scale, float shift);

  /// `a` and `b` have the same shape.
  Tensor Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise);

  /// `b` has the shape of `axes` of `a`, and is repeated along the others.
  Tensor Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise);

  /// Axis i of the result is axis `order[i]` of `x`.
  Tensor Reorder(const Tensor& x, std::span<const int> order);

  Tensor Join(std::span<const Tensor> parts, int axis, const Shape& out);

  /// So many copies of `x`, joined along `axis`.
  Tensor Repeat(const Tensor& x, int axis, int times);

  /// The part of `x` that starts at `offset` on `axis` and has the shape `out`.
  Tensor Cut(const Tensor& x, int axis, int offset, const Shape& out);

 private:
  struct Layout {
    Extent extent;
    ValueId value;
  };

  Tensor Wrap(const Shape& shape, ValueId value) const;
  ValueId Append(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
                 Activation activation = {});
  ValueId InLayout(ValueId value, const Extent& to);
  ValueId WithChannels(const Tensor& x, Axes channels);

  std::uint64_t serial_;
  ConstantOf constant_of_;
  Graph graph_;  // Op i makes value i.
  int layer_ = 0;
  int inputs_ = 0;
  std::vector<State> states_;
  std::size_t table_bytes_ = 0;
  std::vector<std::vector<Layout>> layouts_;  // For each value, the others that it has been put in.
};

}  // namespace infer::plan
