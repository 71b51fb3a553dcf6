#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "src/plan/builder.hpp"
#include "src/plan/graph.hpp"

namespace infer::plan {

/// Turns operations on NCHW tensors into a Graph of channels-last values.
///
/// Read channels-first, a tensor's value has the tensor's floats in the tensor's order, but it may
/// cut them into other axes than the tensor's shape does. So reshaping is free, and data is moved
/// only when an op needs its channels on another axis.
class GraphBuilder final : public Builder {
 public:
  /// A Blob in which a layer carries values from one Forward to the next.
  struct State {
    const Blob* blob;
    int layer;
    ValueId next = kNoValue;
  };

  explicit GraphBuilder(ConstantOf constant_of) : Builder(std::move(constant_of)) {}

  /// Throws NoSuchForm if `ops` make something else than a plan.
  static GraphBuilder& Of(Ops& ops);

  // For the Net. Inputs of the plan are numbered in the order in which they are asked for.

  /// The ops added from now on stand for this layer.
  void BeginLayer(int layer) { layer_ = layer; }
  Tensor Input(const Shape& shape);
  Tensor Restore(const Shape& shape, const Value& value);

  const std::vector<State>& states() const { return states_; }
  Graph Finish() && { return std::move(graph_); }

  Tensor Literal(const Shape& shape, std::vector<float> values) override;
  Tensor Convolve(const Tensor& x, const Filter& filter, const Shape& out) override;
  Tensor MultiplyRows(const Tensor& x, const Blob& weights, const Blob* bias,
                      bool inputs_first) override;
  Tensor Pool(const Tensor& x, const PoolingWindows& windows, const Shape& out) override;
  Tensor PerChannel(const Tensor& x, Axes channels, Primitive primitive) override;
  Tensor Activate(const Tensor& x, Activation activation) override;
  Tensor ScaleAndShift(const Tensor& x, float scale, float shift) override;
  Tensor Combine(const Tensor& a, const Tensor& b, const Eltwise& eltwise,
                 const Shape& out) override;
  Tensor Broadcast(const Tensor& a, const Tensor& b, Axes axes, const Eltwise& eltwise) override;
  Tensor Reorder(const Tensor& x, std::span<const int> order) override;
  Tensor Reverse(const Tensor& x, std::span<const int> axes) override;
  Tensor Join(std::span<const Tensor> parts, int axis, const Shape& out) override;
  Tensor Repeat(const Tensor& x, int axis, int times) override;
  Tensor Cut(const Tensor& x, int axis, int offset, const Shape& out) override;
  Tensor Crop(const Tensor& x, std::span<const int> offsets, const Shape& out) override;

  // Verbs that only a plan has. A layer that uses one says by itself what it is in ONNX.

  /// What `state` holds when a Forward starts. WriteState has to follow.
  Tensor ReadState(const Blob& state);
  void WriteState(const Blob& state, const Tensor& next);

  /// Null unless `x` is a Literal. Valid until the next op is added.
  const std::vector<float>* LiteralValues(const Tensor& x) const;

  // `x` and `out` are N, C, H, W.
  Tensor Resize(const Tensor& x, const Resample& resample);
  Tensor LocateMaxima(const Tensor& x, const Window& window, const Shape& out);

  /// `indices` has the shape of `x`. Becomes an Unpool where that gives the same.
  Tensor Scatter(const Tensor& x, const Tensor& indices, const plan::Scatter& scatter,
                 const Shape& out);

  /// Its `inputs` and `out` are streams x channels.
  Tensor RnnCell(std::span<const Tensor> inputs, const Shape& out);

  /// An op that treats all values alike, and so takes them as they lie.
  Tensor PerValue(const Tensor& x, Primitive primitive, Activation activation = {});

  /// `a` and `b` have the same shape.
  Tensor CombineAlike(const Tensor& a, const Tensor& b, const Eltwise& eltwise);

 private:
  struct Layout {
    Extent extent;
    ValueId value;
  };

  /// An op from N, C, H, W to `out`.
  Tensor OnPictures(const Tensor& x, Primitive primitive, const Shape& out);

  /// From N, C, D, H, W to (N x D), C, H, W, and back for N `clips`. Channels-last, nothing moves.
  Tensor Frames(const Tensor& x);
  Tensor Clips(const Tensor& frames, int clips);

  /// From N, C, D, H, W to N, (C x taps), positions, H, W: what lies under each tap as it slides
  /// along D.
  Tensor StackFrames(const Tensor& x, const Slide& time, int positions);

  ValueId Append(Primitive primitive, std::vector<ValueId> inputs, Extent extent,
                 Activation activation = {});
  ValueId InLayout(ValueId value, const Extent& to);
  ValueId WithChannels(const Tensor& x, Axes channels);

  Graph graph_;  // Op i makes value i.
  int layer_ = 0;
  int inputs_ = 0;
  std::vector<State> states_;
  std::size_t table_bytes_ = 0;
  std::vector<std::vector<Layout>> layouts_;  // For each value, the others that it has been put in.
};

}  // namespace infer::plan
