
#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "src/onnx/passes.hpp"

namespace infer::onnx {

namespace {

/// One length, as each trace has it.
using Lengths = std::vector<int>;

bool IsConstant(const Lengths& lengths) {
  return std::ranges::min(lengths) == std::ranges::max(lengths);
}

class Generalizer {
 public:
  explicit Generalizer(std::span<const Graph> traces)
      : traces_(traces), graph_(traces[0]), same_as_(graph_.arrays.size()) {
    std::iota(same_as_.begin(), same_as_.end(), 0);
    graph_.nodes.clear();
  }

  Graph Run() && {
    for (std::size_t i = 0; i < traces_[0].nodes.size(); ++i) Visit(i);
    for (const Graph& trace : traces_) {
      if (trace.nodes.size() > traces_[0].nodes.size())
        throw DependsOnShapes(trace.nodes.back().layer);
    }
    for (Port& port : graph_.inputs) NameDims(port, true);
    for (Port& port : graph_.outputs) NameDims(port, false);
    for (auto* ports : {&graph_.outputs, &graph_.blobs}) {
      for (Port& port : *ports) port.array = same_as_[port.array];
    }
    return std::move(graph_);
  }

 private:
  template <class Test>
  bool InAll(const Test& test) const {
    return std::ranges::all_of(traces_, test);
  }

  template <class Get>
  Lengths Collect(const Get& get) const {
    Lengths lengths(traces_.size());
    std::ranges::transform(traces_, lengths.begin(), get);
    return lengths;
  }

  static const Shape& ShapeOf(const Graph& trace, ArrayId array) {
    return Known(trace.arrays[array].shape);
  }
  int Rank(ArrayId array) const { return static_cast<int>(ShapeOf(traces_[0], array).size()); }

  Lengths Dim(ArrayId array, int axis) const {
    return Collect([&](const Graph& trace) { return ShapeOf(trace, array)[axis]; });
  }

  bool SameShapes(ArrayId a, ArrayId b) const {
    return InAll([&](const Graph& trace) { return ShapeOf(trace, a) == ShapeOf(trace, b); });
  }

  Value Current(ArrayId array) { return {&graph_, same_as_[array]}; }

  void Visit(std::size_t index) {
    Node node = traces_[0].nodes[index];
    graph_.layer = node.layer;
    const bool global = InAll([&](const Graph& trace) {
      return index < trace.nodes.size() && trace.nodes[index].pools_whole_input;
    });
    if (!InAll([&](const Graph& trace) { return Matches(trace, index, !global); }))
      throw DependsOnShapes(node.layer);

    const ArrayId output = node.outputs[0];
    const std::optional<Ints> lengths = traces_[0].arrays[output].lengths;
    if (lengths &&
        InAll([&](const Graph& trace) { return trace.arrays[output].lengths == lengths; })) {
      graph_.arrays[output].constant =
          Initializer{.dims = {std::ssize(*lengths)}, .ints = *lengths};
    } else if (node.type == "Reshape" && node.inputs.size() == 1) {
      Resolve(node, [&] { return Reshape(Current(node.inputs[0]), TargetOf(node)); });
    } else if (node.type == "Cut") {
      Resolve(node, [&] { return SliceFor(index); });
    } else {
      if (global) node = {"Global" + node.type, node.inputs, node.outputs, {}, node.layer};
      for (ArrayId& input : node.inputs) input = input == kAbsent ? kAbsent : same_as_[input];
      graph_.nodes.push_back(std::move(node));
    }
  }

  bool Matches(const Graph& trace, std::size_t index, bool with_attributes) const {
    if (index >= trace.nodes.size()) return false;
    const Node& node = traces_[0].nodes[index];
    const Node& other = trace.nodes[index];
    if (other.type != node.type || other.inputs != node.inputs || other.outputs != node.outputs)
      return false;
    if (with_attributes && other.attributes != node.attributes) return false;
    const auto same = [&](ArrayId array) {
      if (array == kAbsent) return true;
      const Array& first = traces_[0].arrays[array];
      const Array& second = trace.arrays[array];
      return first.constant == second.constant &&
             first.shape.value_or(Shape()).size() == second.shape.value_or(Shape()).size();
    };
    return std::ranges::all_of(node.inputs, same) && std::ranges::all_of(node.outputs, same);
  }

  /// Replaces a node that only reshapes or cuts with what `make` adds, or with nothing if it
  /// changes nothing.
  template <class Make>
  void Resolve(const Node& node, const Make& make) {
    const ArrayId input = node.inputs[0];
    const ArrayId output = node.outputs[0];
    if (SameShapes(input, output)) {
      same_as_[output] = same_as_[input];
    } else {
      make();
      graph_.nodes.back().outputs = {output};
    }
  }

  /// An axis of one of `arrays` that has these lengths.
  std::optional<Value> Find(const Lengths& lengths, std::span<const ArrayId> arrays) {
    for (const ArrayId array : arrays) {
      for (int axis = 0; axis < Rank(array); ++axis) {
        if (Dim(array, axis) == lengths) return Length(Current(array), axis);
      }
    }
    return std::nullopt;
  }

  Operand TargetOf(const Node& reshape) {
    constexpr std::int64_t kCopy = 0;
    constexpr std::int64_t kInfer = -1;
    const ArrayId input = reshape.inputs[0];
    const ArrayId output = reshape.outputs[0];
    Ints target;
    for (int axis = 0; axis < Rank(output); ++axis) {
      const Lengths lengths = Dim(output, axis);
      const bool copied = axis < Rank(input) && Dim(input, axis) == lengths;
      target.push_back(IsConstant(lengths) ? lengths[0] : copied ? kCopy : kInfer);
    }
    auto open = std::ranges::count(target, kInfer);
    if (open <= 1) return target;

    std::vector<ArrayId> sources = graph_.bottoms[reshape.layer];
    sources.insert(sources.begin(), input);
    std::vector<Operand> parts;
    for (int axis = 0; axis < Rank(output); ++axis) {
      const std::optional<Value> length =
          target[axis] == kInfer ? Find(Dim(output, axis), sources) : std::nullopt;
      open -= length ? 1 : 0;
      if (length) {
        parts.emplace_back(*length);
      } else {
        parts.emplace_back(Ints{target[axis]});
      }
    }
    if (open > 1) throw DependsOnShapes(reshape.layer);
    return Concat(parts);
  }

  Value SliceFor(std::size_t index) {
    const Node& cut = traces_[0].nodes[index];
    const auto axis = static_cast<int>(std::get<std::int64_t>(cut.attributes.at("axis")));
    const auto whole = [&](const Graph& trace) { return ShapeOf(trace, cut.inputs[0])[axis]; };
    const auto begin = [&](const Graph& trace) { return trace.nodes[index].offset; };
    const auto end = [&](const Graph& trace) {
      return begin(trace) + ShapeOf(trace, cut.outputs[0])[axis];
    };
    // Counted from the start of the axis, or else from its end.
    const auto bound = [&](const auto& get) -> std::optional<Ints> {
      if (const Lengths at = Collect(get); IsConstant(at)) return Ints{at[0]};
      const Lengths back = Collect([&](const Graph& trace) { return get(trace) - whole(trace); });
      return IsConstant(back) ? std::optional(Ints{back[0] == 0 ? kEnd : back[0]}) : std::nullopt;
    };
    const std::optional<Ints> first = bound(begin);
    if (!first) throw DependsOnShapes(cut.layer);
    const auto slice = [&](const Operand& last) {
      return Op("Slice", {Current(cut.inputs[0]), *first, last, Ints{axis}});
    };
    // A crop to the size of another bottom follows that, even where a margin happens to fit too.
    const Lengths taken = Dim(cut.outputs[0], axis);
    const std::span bottoms = graph_.bottoms[cut.layer];
    if (bottoms.size() > 1 && !IsConstant(taken) && IsConstant(Collect(begin))) {
      if (const std::optional<Value> length = Find(taken, bottoms.subspan(1)))
        return slice(*length + cut.offset);
    }
    const std::optional<Ints> last = bound(end);
    if (!last) throw DependsOnShapes(cut.layer);
    return slice(*last);
  }

  /// An input's axes vary only as the batch, the height or the width.
  void NameDims(Port& port, bool is_input) const {
    const ArrayId first = traces_[0].inputs.empty() ? kAbsent : traces_[0].inputs[0].array;
    for (int axis = 0; axis < Rank(port.array); ++axis) {
      const Lengths lengths = Dim(port.array, axis);
      if (IsConstant(lengths)) {
        port.dims.emplace_back(lengths[0]);
      } else if (first != kAbsent && Rank(first) > 0 && lengths == Dim(first, 0)) {
        port.dims.emplace_back("batch");
      } else {
        port.dims.emplace_back(!is_input ? "" : axis == 2 ? "height" : "width");
      }
    }
  }

  std::span<const Graph> traces_;
  Graph graph_;
  std::vector<ArrayId> same_as_;  // For each array of the traces, the one that stands for it.
};

}  // namespace

Graph Generalize(std::span<const Graph> traces) { return Generalizer(traces).Run(); }

void RemoveDeadNodes(Graph& graph) {
  std::vector<bool> read(graph.arrays.size());
  for (const Port& output : graph.outputs) read[output.array] = true;
  std::vector<Node> live;
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](ArrayId output) { return read[output]; })) continue;
    for (const ArrayId input : node.inputs) {
      if (input != kAbsent) read[input] = true;
    }
    live.push_back(std::move(node));
  }
  graph.nodes.assign(live.rbegin(), live.rend());
}

}  // namespace infer::onnx
