#include <algorithm>
#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers::permute {
namespace {

/// SSD's layer: axis i of the top is axis `order[i]` of the bottom. Axes that are not listed
/// follow.
class Permute final : public Lowered {
 public:
  explicit Permute(const Params& layer)
      : params_(layer.block("permute_param")), given_(params_.list<int>("order")) {}

  void Reshape(Bottoms bottom, Tops top) override {
    const int axes = bottom[0]->num_axes();
    order_ = given_;
    for (int axis = 0; axis < axes; ++axis) {
      if (std::ranges::count(given_, axis) == 0) order_.push_back(axis);
    }
    if (std::ssize(order_) != axes) {
      params_.Fail("order", fmt::format("each order must be another of the axes of shape {}",
                                        Dimensions(bottom[0]->shape())));
    }
    Shape shape;
    steps_.clear();
    for (const int axis : order_) {
      shape.push_back(bottom[0]->shape(axis));
      steps_.push_back(bottom[0]->count(axis + 1));
    }
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const Shape& shape = top[0]->shape();
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int i = 0; i < top[0]->count(); ++i) {
      int source = 0;
      for (int axis = top[0]->num_axes() - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
        source += rest % shape[axis] * steps_[axis];
      }
      y[i] = x[source];
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Permute(bottom[0], order_);
  }

 private:
  Params params_;
  std::vector<int> given_;
  std::vector<int> order_;
  std::vector<int> steps_;  // In the bottom, along each axis of the top.
};

}  // namespace

void Register(Registry& registry) { registry.Add<Permute>("Permute"); }

}  // namespace infer::layers::permute
