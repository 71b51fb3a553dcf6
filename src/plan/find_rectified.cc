#include <algorithm>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {

std::vector<bool> FindRectified(const Graph& graph) {
  std::vector<bool> rectified(graph.values.size());
  for (const Op& op : graph.ops) {
    if (op.output == kNoValue) continue;
    if (op.activates()) {
      rectified[op.output] =
          (op.activation.kind == Activation::Kind::kClip && op.activation.low == 0) ||
          op.activation.kind == Activation::Kind::kThreshold;
    } else if (!op.is<Convolution>() && !op.is<Affine>() && !op.is<Softmax>()) {
      rectified[op.output] =
          std::ranges::any_of(op.inputs, [&](ValueId input) { return rectified[input]; });
    }
  }
  return rectified;
}

}  // namespace infer::plan
