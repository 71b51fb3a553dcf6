#include <utility>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

/// Whether the weights of each window sum to 1, so that a bias passes through unchanged.
bool IsTrueAverage(const Pooling& pooling, const Extent& in, const Extent& out) {
  const auto covers = [](const Slide& slide, int windows, int length) {
    return slide.pad == 0 && !Cover(slide, windows - 1, length).empty();
  };
  return pooling.kind == Pooling::Kind::kAverage && covers(pooling.window.y, out.h, in.h) &&
         covers(pooling.window.x, out.w, in.w);
}

bool IsPlainPointwise(const Op& op) {
  const auto* convolution = op.as<Convolution>();
  return convolution != nullptr && op.inputs.size() == 1 && !op.activates() &&
         convolution->window.y == Slide() && convolution->window.x == Slide();
}

}  // namespace

void HoistAverages(Graph& graph) {
  const std::vector<int> readers = graph.CountReaders();
  std::vector<Op*> producers(graph.values.size());
  for (Op& op : graph.ops) {
    if (op.output != kNoValue) producers[op.output] = &op;
    if (!op.is<Pooling>()) continue;
    Op& before = *producers[op.inputs[0]];
    const Value in = graph.values[op.inputs[0]];
    Value pooled = graph.values[op.output];
    if (readers[op.inputs[0]] != 1 || !IsPlainPointwise(before) || pooled.area() >= in.area() ||
        !IsTrueAverage(*op.as<Pooling>(), in, pooled))
      continue;
    pooled.c = graph.values[before.inputs[0]].c;
    std::swap(before.primitive, op.primitive);
    std::swap(before.layers, op.layers);
    before.output = op.inputs[0] = static_cast<ValueId>(graph.values.size());
    graph.values.push_back(pooled);
  }
}

}  // namespace infer::plan
