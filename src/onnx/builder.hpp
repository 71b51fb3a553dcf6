#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "src/onnx/graph.hpp"
#include "src/plan/builder.hpp"

namespace infer::onnx {

/// Traces layers into a Graph, at one set of input shapes. Which nodes a verb adds does not depend
/// on the lengths of its tensors, so that Generalize can lay several traces side by side.
class Builder final : public plan::Builder {
 public:
  /// With `any_size`, the graph will be used at other heights and widths. `trace` is this one's
  /// number.
  Builder(ConstantOf constant_of, bool any_size, int trace)
      : plan::Builder(std::move(constant_of)), any_size_(any_size), trace_(trace) {}

  // For the Net.

  Graph& graph() { return graph_; }
  Tensor Input(const Shape& shape) { return Result({&graph_, graph_.Add({})}, shape); }
  bool has_open_rows() const { return has_open_rows_; }
  const std::vector<std::pair<int, std::string>>& warnings() const { return warnings_; }

  // For layers that say by themselves what they are in ONNX.

  Value Use(const Tensor& x);
  Tensor Result(Value value, const Shape& shape);

  /// A weight, which is not copied, under the given lengths.
  Initializer Stored(const Blob& blob, const Shape& shape) const;

  /// The constant that `x` is, or is broadcast from, or else null. Valid until the next node is
  /// added.
  const Initializer* ConstantBehind(const Tensor& x) const;

  /// A length to give an axis whose real one depends on the data. Each trace has another.
  int OpenRows();

  bool any_size() const { return any_size_; }
  void Warn(std::string text) { warnings_.emplace_back(graph_.layer, std::move(text)); }

  /// As Pool. A maximum comes with its index within its channel.
  std::pair<Tensor, Tensor> PoolWithMask(const Tensor& x, const plan::PoolingWindows& windows,
                                         const Shape& out);

  Tensor Literal(const Shape& shape, std::vector<float> values) override;
  Tensor Convolve(const Tensor& x, const plan::Filter& filter, const Shape& out) override;
  Tensor MultiplyRows(const Tensor& x, const Blob& weights, const Blob* bias,
                      bool inputs_first) override;
  Tensor Pool(const Tensor& x, const plan::PoolingWindows& windows, const Shape& out) override;
  Tensor PerChannel(const Tensor& x, plan::Axes channels, plan::Primitive primitive) override;
  Tensor Activate(const Tensor& x, plan::Activation activation) override;
  Tensor ScaleAndShift(const Tensor& x, float scale, float shift) override;
  Tensor Combine(const Tensor& a, const Tensor& b, const plan::Eltwise& eltwise,
                 const Shape& out) override;
  Tensor Broadcast(const Tensor& a, const Tensor& b, plan::Axes axes,
                   const plan::Eltwise& eltwise) override;
  Tensor Reorder(const Tensor& x, std::span<const int> order) override;
  Tensor Reverse(const Tensor& x, std::span<const int> axes) override;
  Tensor Join(std::span<const Tensor> parts, int axis, const Shape& out) override;
  Tensor Repeat(const Tensor& x, int axis, int times) override;
  Tensor Cut(const Tensor& x, int axis, int offset, const Shape& out) override;
  Tensor Crop(const Tensor& x, std::span<const int> offsets, const Shape& out) override;

 private:
  std::vector<Value> AddPooling(const Tensor& x, const plan::PoolingWindows& windows,
                                const Shape& out, int outputs);

  Graph graph_;
  bool any_size_;
  int trace_;
  bool has_open_rows_ = false;
  std::vector<std::pair<int, std::string>> warnings_;  // With their layers.
};

/// A built-in layer that does not lower, or lowers into verbs that only a plan has.
class Exportable {
 public:
  /// As Layer::Lower. It may give a top OpenRows, and throws plan::NoSuchForm with the reason if it
  /// cannot.
  virtual void Export(Builder& onnx, BottomTensors bottom, TopTensors top) const = 0;

 protected:
  ~Exportable() = default;
};

}  // namespace infer::onnx
