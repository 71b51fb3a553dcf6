#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "src/core/joined.hpp"

namespace infer::layers::slice {
namespace {

/// Cuts the bottom along one axis: at each `slice_point`, or else into equal parts.
class Slice final : public Lowered {
 public:
  explicit Slice(const Params& layer) {
    const Params params = layer.block("slice_param");
    given_axis_ = ReadAxis(params, "slice_dim");
    points_ = params.list<int>("slice_point");
  }

  Arity arity() const override { return {.max_tops = Arity::kAny}; }
  LayerTraits traits() const override {
    return {.form = edges_.size() == 2 ? Form::kAlias : Form::kLowered};
  }

  void Reshape(Bottoms bottom, Tops top) override {
    axis_ = bottom[0]->CanonicalAxisIndex(given_axis_);
    Shape shape = bottom[0]->shape();
    edges_ = Edges(shape[axis_], static_cast<int>(top.size()));
    for (std::size_t i = 0; i < top.size(); ++i) {
      shape[axis_] = edges_[i + 1] - edges_[i];
      top[i]->Reshape(shape);
    }
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const auto x = AxisSplit::Of(*bottom[0], axis_);
    for (std::size_t i = 0; i < top.size(); ++i) {
      float* y = top[i]->mutable_cpu_data();
      for (int o = 0; o < x.outer; ++o) {
        y = std::copy_n(bottom[0]->cpu_data() + x.index(o, edges_[i], 0), top[i]->count(axis_), y);
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    for (std::size_t i = 0; i < top.size(); ++i)
      top[i] = ops.Slice(bottom[0], axis_, edges_[i], edges_[i + 1]);
  }

 private:
  /// Where each of `parts` starts on an axis of `length`, and where the last ends.
  std::vector<int> Edges(int length, int parts) const {
    std::vector<int> edges = {0};
    if (points_.empty()) {
      if (length % parts != 0) {
        throw Error(fmt::format("axis {} has length {}, which {} tops cannot share equally", axis_,
                                length, parts));
      }
      for (int i = 1; i <= parts; ++i) edges.push_back(length / parts * i);
      return edges;
    }
    if (std::ssize(points_) != parts - 1) {
      throw Error(
          fmt::format("{} tops need {} slice_point, not {}", parts, parts - 1, points_.size()));
    }
    edges.insert(edges.end(), points_.begin(), points_.end());
    if (std::ranges::adjacent_find(edges, std::greater_equal<>()) != edges.end() ||
        edges.back() > length) {
      throw Error(
          fmt::format("slice_point {} must rise from above 0 to at most {}, axis {}'s length",
                      internal::Joined(points_), length, axis_));
    }
    edges.push_back(length);
    return edges;
  }

  int given_axis_;
  std::vector<int> points_;
  int axis_ = 0;
  std::vector<int> edges_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Slice>("Slice"); }

}  // namespace infer::layers::slice
