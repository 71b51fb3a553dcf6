#pragma once

#include <algorithm>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// A layer that applies `Derived::Apply(float)` to each value.
template <class Derived>
class Pointwise : public Lowered {
 public:
  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    std::ranges::transform(bottom[0]->cpu_span(), top[0]->mutable_cpu_data(),
                           [this](float x) { return static_cast<Derived*>(this)->Apply(x); });
  }

 private:
  friend Derived;
  Pointwise() = default;
};

}  // namespace infer::layers
