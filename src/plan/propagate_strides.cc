#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

/// Every `y`th row and every `x`th column, from the first on.
struct Sampling {
  int y = 1;
  int x = 1;

  bool operator==(const Sampling&) const = default;

  Value Of(Value value) const {
    value.h = (value.h - 1) / y + 1;
    value.w = (value.w - 1) / x + 1;
    return value;
  }
};

/// One input of one op.
struct Reader {
  Op* op;
  std::size_t index;
};

/// The window through which an op reads its first input, if changing its stride is all it takes to
/// compute fewer pixels.
Window* WindowOf(Op& op) {
  if (auto* convolution = op.as<Convolution>())
    return convolution->transposed ? nullptr : &convolution->window;
  return nullptr;
}

class Propagator {
 public:
  explicit Propagator(Graph& graph)
      : graph_(graph), readers_(graph.values.size()), applied_(graph.values.size()) {}

  /// Backwards, so that all of a value's readers are settled before its op is.
  void Run() {
    for (Op& op : std::views::reverse(graph_.ops)) {
      if (op.output != kNoValue) TryToSample(op);
      for (std::size_t i = 0; i < op.inputs.size(); ++i) readers_[op.inputs[i]].push_back({&op, i});
    }
    for (Op& op : std::exchange(graph_.ops, {})) {
      for (std::size_t i = 0; i < op.inputs.size(); ++i) {
        if (op.output != kNoValue && IsAligned(op, i)) PickPixels(op, op.inputs[i]);
      }
      graph_.ops.push_back(std::move(op));
    }
  }

 private:
  /// Whether each pixel of the output reads the pixel at the same place of that input.
  static bool IsAligned(const Op& op, std::size_t index) {
    return op.is<Affine, Eltwise>() || (op.is<Convolution>() && index == 1);
  }

  Sampling SamplingOf(const Reader& reader) const {
    if (IsAligned(*reader.op, reader.index)) return applied_[reader.op->output];
    const Window* window = WindowOf(*reader.op);
    const auto picks = [](const Slide& slide) { return slide.kernel == 1 && slide.pad == 0; };
    if (window == nullptr || !picks(window->y) || !picks(window->x)) return {};
    return {window->y.stride, window->x.stride};
  }

  bool CanSample(Op& op, Sampling sampling) const {
    if (const Window* window = WindowOf(op)) {
      constexpr int kMostStride = 64;
      return window->y.stride <= kMostStride / sampling.y &&
             window->x.stride <= kMostStride / sampling.x;
    }
    const auto is_whole = [&](ValueId x) { return graph_.values[x] == graph_.values[op.output]; };
    return op.is<Affine, Eltwise>() && std::ranges::all_of(op.inputs, is_whole);
  }

  void TryToSample(Op& op) {
    const std::vector<Reader>& readers = readers_[op.output];
    if (readers.empty()) return;
    const Sampling sampling = SamplingOf(readers[0]);
    const auto agrees = [&](const Reader& reader) { return SamplingOf(reader) == sampling; };
    if (sampling == Sampling() || !std::ranges::all_of(readers, agrees) || !CanSample(op, sampling))
      return;
    for (const auto& [reader, index] : readers) {
      if (!IsAligned(*reader, index)) *WindowOf(*reader) = {};
    }
    if (Window* window = WindowOf(op)) {
      window->y.stride *= sampling.y;
      window->x.stride *= sampling.x;
    }
    applied_[op.output] = sampling;
    graph_.values[op.output] = sampling.Of(graph_.values[op.output]);
  }

  /// Gives a sampled op the same pixels of an input that others need whole.
  void PickPixels(const Op& op, ValueId& input) {
    const Sampling sampling = applied_[op.output];
    if (sampling == applied_[input]) return;
    const Value picked = sampling.Of(graph_.values[input]);
    Resample resample{Picks(picked.h, 0, sampling.y), Picks(picked.w, 0, sampling.x)};
    input = graph_.Add(Op::Unary(std::move(resample), input, op.layers.back()), picked);
  }

  Graph& graph_;
  std::vector<std::vector<Reader>> readers_;  // By value, as is the next.
  std::vector<Sampling> applied_;
};

}  // namespace

void PropagateStrides(Graph& graph) { Propagator(graph).Run(); }

}  // namespace infer::plan
