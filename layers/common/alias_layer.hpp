#pragma once

#include <algorithm>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// A layer whose tops hold its bottom's values in the same order. It only has to set their shapes.
class AliasLayer : public Builtin {
 public:
  LayerTraits traits() const override { return {.form = Form::kAlias}; }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    for (Blob* blob : top) std::ranges::copy(bottom[0]->cpu_span(), blob->mutable_cpu_data());
  }
};

}  // namespace infer::layers
