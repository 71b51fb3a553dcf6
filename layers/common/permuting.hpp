#pragma once

#include <utility>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// A layer whose top holds the values of its bottom, seen under some shape, with the axes of that
/// in another order.
class Permuting : public Lowered {
 public:
  void Forward_cpu(Bottoms bottom, Tops top) override {
    if (top[0]->count() == 0) return;
    Shape steps(view_.size(), 1);
    for (std::size_t axis = view_.size(); axis > 1; --axis)
      steps[axis - 2] = steps[axis - 1] * view_[axis - 1];
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int i = 0; i < top[0]->count(); ++i) {
      int source = 0;
      int rest = i;
      for (auto axis = order_.rbegin(); axis != order_.rend(); rest /= view_[*axis++])
        source += rest % view_[*axis] * steps[*axis];
      y[i] = x[source];
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Permute(bottom[0].Reshaped(view_), order_).Reshaped(top[0].shape());
  }

 protected:
  /// For Reshape: axis i of the result is axis `order[i]` of `view`. Returns the result's shape.
  Shape Arrange(Shape view, Shape order) {
    view_ = std::move(view);
    order_ = std::move(order);
    Shape shape;
    for (const int axis : order_) shape.push_back(view_[axis]);
    return shape;
  }

 private:
  Shape view_;
  Shape order_;
};

}  // namespace infer::layers
