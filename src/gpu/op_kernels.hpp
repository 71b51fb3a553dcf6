#pragma once

#include <memory>
#include <vector>

#include "src/gpu/card.hpp"
#include "src/gpu/frame.hpp"
#include "src/plan/placed.hpp"

namespace infer::gpu {

/// What an op's kernels read on the GPU besides values and weights. Most are null.
struct Tables {
  Tables() = default;
  Tables(Card& card, const plan::PlacedOp& placed);

  std::shared_ptr<const float> scale;
  std::shared_ptr<const float> bias;
  std::shared_ptr<const float> slopes;
  std::shared_ptr<const float> literal;
  std::shared_ptr<const plan::Blend> rows;
  std::shared_ptr<const plan::Blend> columns;
  std::shared_ptr<const plan::Interval> covering_rows;
  std::shared_ptr<const plan::Interval> covering_columns;
  std::shared_ptr<void> strays;  // See ScatterKernel. Not in scratch memory, which is overwritten.
};

/// The simple kernels that compute an op. A convolution comes without its weights. With no `frame`,
/// the tensors have the right alignment and point to nothing of use.
std::vector<Kernel> KernelsOf(const plan::PlacedOp& placed, const Tables& tables,
                              const Frame* frame);

}  // namespace infer::gpu
