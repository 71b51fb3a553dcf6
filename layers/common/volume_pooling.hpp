#pragma once

#include <array>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// Pooling over the last three of five axes. The top's shape says how many windows there are.
struct VolumePooling {
  plan::Pooling::Kind kind;
  std::array<plan::Slide, 3> slides;

  void Forward(const Blob& bottom, Blob& top) const;
};

}  // namespace infer::layers
