#include <algorithm>
#include <exception>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

/// Tries the function on a few values.
bool ZeroesNegatives(const Call& call) try {
  float values[] = {-0.25F, -1, -4};
  call.function(values, std::size(values), values);
  return std::ranges::all_of(values, [](float value) { return value == 0; });
} catch (const std::exception&) {
  return false;  // It may well refuse values that its layer never meets.
}

/// Whether each result is zero wherever a window of one channel is, as between Xception's ReLUs and
/// its 1x1 convolutions.
bool IsDepthwiseWithoutBias(const Graph& graph, const Op& op) {
  const auto* convolution = op.as<Convolution>();
  return convolution != nullptr && op.inputs.size() == 1 &&
         convolution->groups == graph.values[op.inputs[0]].c &&
         std::ranges::all_of(convolution->bias, [](float bias) { return bias == 0; });
}

}  // namespace

std::vector<bool> FindRectified(const Graph& graph) {
  std::vector<bool> rectified(graph.values.size());
  for (const Op& op : graph.ops) {
    if (op.output == kNoValue) continue;
    if (op.activates()) {
      rectified[op.output] =
          (op.activation.kind == Activation::Kind::kClip && op.activation.low == 0) ||
          op.activation.kind == Activation::Kind::kThreshold;
    } else if (const auto* call = std::get_if<Call>(&op.primitive)) {
      rectified[op.output] = ZeroesNegatives(*call);
    } else if (!op.is<Convolution, Int8Convolution, Affine, Softmax>() ||
               IsDepthwiseWithoutBias(graph, op)) {
      rectified[op.output] =
          std::ranges::any_of(op.inputs, [&](ValueId input) { return rectified[input]; });
    }
  }
  return rectified;
}

}  // namespace infer::plan
