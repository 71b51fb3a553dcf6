#pragma once

#include <algorithm>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// A layer whose tops hold its bottom's values in the same order. It only has to set their shapes.
class AliasLayer : public Lowered {
 public:
  bool aliases_bottom() const override { return true; }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    for (Blob* blob : top) std::ranges::copy(bottom[0]->cpu_span(), blob->mutable_cpu_data());
  }

  void Lower(plan::Builder& /*plan*/, Operands bottom, Results top) const override {
    for (plan::Tensor& tensor : top) tensor = bottom[0].Reshaped(tensor.shape);
  }
};

}  // namespace infer::layers
