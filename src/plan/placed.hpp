#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "src/plan/backend.hpp"
#include "src/plan/graph.hpp"
#include "src/plan/memory.hpp"

namespace infer::plan {

/// A value with its placement.
struct Operand : Value {
  Placement placement;

  bool dense() const { return placement.stride == c; }
};

/// An op with its values' placements, which is what a back end makes a step from.
struct PlacedOp {
  Op op;
  std::vector<Operand> inputs;
  Operand output;

  template <class Primitive>
  const Primitive& as() const {
    return std::get<Primitive>(op.primitive);
  }

  struct Move {
    Operand from;
    Operand to;
  };

  /// What is left to do of a Concat, a Save, a Slice or a View: the inputs that are not in place.
  std::vector<Move> Moves() const;

  PlanSummary::Step Summary(std::string method) const;

  /// All about a Convolution that the packing of its weights may depend on. Nets of different
  /// prototxts can share weights, and read them differently.
  std::string Geometry() const;
};

struct PlacedGraph {
  std::vector<PlacedOp> ops;
  std::size_t arena_bytes = 0;
  std::size_t saved_bytes = 0;
  std::map<ValueId, SavedValue> saved{};  // For each Input and each Save.
};

/// Plans the memory of a finished graph, and leaves out the ops that then have nothing to do.
PlacedGraph Place(Graph graph, Residuals residuals, const std::vector<bool>& piped = {},
                  Reuse reuse = Reuse::kByLifetime);

}  // namespace infer::plan
