#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "src/gpu/layer_queue.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::arg_max {
namespace {

/// The indices of the `top_k` largest values, best first. As in Caffe, the later of equals wins.
///
/// With `axis` it searches along that axis, and `out_max_val` gives the values instead. Without, it
/// searches each item of the batch, and `out_max_val` gives the values after the indices.
class ArgMax final : public Builtin, public onnx::Exportable {
 public:
  explicit ArgMax(const Params& layer) {
    const Params params = layer.block("argmax_param");
    top_k_ = ReadAtLeast(params, "top_k", 1, 1);
    gives_values_ = params.get("out_max_val", false);
    axis_ = params.find<int>("axis");
    gives_indices_ = !(axis_ && gives_values_);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    Shape shape = x.shape();
    if (axis_) {
      const int axis = x.CanonicalAxisIndex(*axis_);
      in_ = AxisSplit::Of(x, axis);
      shape[axis] = top_k_;
    } else {
      in_ = {x.shape(0), x.count(1), 1};
      shape = {in_.outer, gives_values_ ? 2 : 1, top_k_};
      shape.resize(std::max(x.num_axes(), 3), 1);
    }
    if (top_k_ > in_.middle) {
      throw Error(
          fmt::format("top_k is {}, but an input of shape {} has only {} values to choose from",
                      top_k_, Dimensions(x.shape()), in_.middle));
    }
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    const int first_value = gives_indices_ ? top_k_ : 0;
    const AxisSplit out{in_.outer, first_value + (gives_values_ ? top_k_ : 0), in_.inner};
    for (int o = 0; o < in_.outer; ++o) {
      const float* item = x + in_.index(o, 0, 0);
      const std::vector<int> indices = top_k_ == 1 ? FindBest(item) : Rank(item);
      for (int k = 0; k < top_k_; ++k) {
        for (int i = 0; i < in_.inner; ++i) {
          const int index = indices[k * in_.inner + i];
          if (gives_indices_) y[out.index(o, k, i)] = static_cast<float>(index);
          if (gives_values_) y[out.index(o, first_value + k, i)] = x[in_.index(o, index, i)];
        }
      }
    }
  }

  bool Enqueue(Bottoms bottom, Tops top, gpu::LayerQueue& queue) override {
    if (top[0]->count() == 0) return true;
    const gpu::SelectKernel selection = queue.Select({.count = in_.outer * in_.inner,
                                                      .length = in_.middle,
                                                      .interleaved = gpu::Divisor(in_.inner),
                                                      .most = top_k_,
                                                      .rule = gpu::SelectKernel::Rule::kArgMax,
                                                      .scores = bottom[0]->gpu_data()});
    queue.Launch(gpu::ArgMaxKernel{selection.count, selection, gives_indices_, gives_values_,
                                   gpu::LayerQueue::Output(*top[0])});
    return true;
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const Shape& in = bottom[0].shape();
    const int axis =
        axis_ ? (*axis_ + static_cast<int>(in.size())) % static_cast<int>(in.size()) : 2;
    const Tensor items = axis_ ? bottom[0] : bottom[0].Reshaped({in_.outer, 1, in_.middle});
    const onnx::Attributes along = {{"axis", std::int64_t{axis}}};
    // TopK prefers the earlier of equals, so it searches backwards.
    const onnx::Value backwards = onnx.Use(onnx.Reverse(items, std::array{axis}));
    const std::vector<onnx::Value> best =
        onnx::Op(2, "TopK", {backwards, onnx::Ints{top_k_}}, along);
    onnx::Value index = Length(backwards, axis) - 1 - best[1];
    if (top_k_ == 1)
      index = onnx::Op("ArgMax", {onnx.Use(items)},
                       {{"axis", std::int64_t{axis}}, {"select_last_index", std::int64_t{1}}});
    onnx::Value y = gives_indices_ ? Cast(index, onnx::Type::kFloat) : best[0];
    Shape shape = items.shape();
    shape[axis] = top_k_;
    if (gives_indices_ && gives_values_) {
      y = onnx::Concat({y, best[0]}, 1);
      shape[1] = 2;
    }
    top[0] = onnx.Result(y, shape).Reshaped(top[0].shape());
  }

 private:
  static constexpr float kLast = -std::numeric_limits<float>::infinity();

  /// NaN is unordered, so it is ranked last.
  static float Sortable(float x) { return x > kLast ? x : kLast; }

  /// The indices for one item, as top_k x inner.
  std::vector<int> Rank(const float* item) const {
    std::vector<int> indices(static_cast<std::size_t>(top_k_) * in_.inner);
    std::vector<std::pair<float, int>> ranking(in_.middle);
    for (int i = 0; i < in_.inner; ++i) {
      for (int m = 0; m < in_.middle; ++m) ranking[m] = {Sortable(item[in_.index(0, m, i)]), m};
      std::ranges::partial_sort(ranking, ranking.begin() + top_k_, std::greater());
      for (int k = 0; k < top_k_; ++k) indices[k * in_.inner + i] = ranking[k].second;
    }
    return indices;
  }

  /// Rank for a top_k of 1, as after a segmentation. It reads the maps in order and without a
  /// branch, so that the compiler can use vectors.
  std::vector<int> FindBest(const float* item) const {
    const int inner = in_.inner;
    std::vector<int> indices(inner);
    std::vector best(inner, kLast);
    for (int m = 0; m < in_.middle; ++m, item += inner) {
      for (int i = 0; i < inner; ++i) {
        const float value = Sortable(item[i]);
        indices[i] += static_cast<int>(value >= best[i]) * (m - indices[i]);
        best[i] = std::max(best[i], value);
      }
    }
    return indices;
  }

  int top_k_;
  bool gives_indices_;
  bool gives_values_;
  std::optional<int> axis_;
  AxisSplit in_{};
};

}  // namespace

void Register(Registry& registry) { registry.Add<ArgMax>("ArgMax"); }

}  // namespace infer::layers::arg_max
