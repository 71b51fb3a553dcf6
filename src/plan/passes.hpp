#pragma once

#include <vector>

#include "src/plan/graph.hpp"

namespace infer::plan {

/// Drops the ops that no Output or Save depends on. Inputs stay, for later recomputation.
void RemoveDeadOps(Graph& graph);

/// Folds an Affine into the Convolution or the Affine before it.
void FoldAffines(Graph& graph);

/// Swaps a 1x1 Convolution with the average pooling after it, so that it has fewer pixels to
/// compute.
void HoistAverages(Graph& graph);

/// Lets a Convolution add the other operand of the sum that follows it.
void FuseResiduals(Graph& graph);

/// Moves an activation into the op before it.
void FuseActivations(Graph& graph);

/// Where all readers of a value take only every second pixel, or third, makes the ops before them
/// compute just those. In Caffe's ResNets that is a quarter of the work of a stage's last block.
void PropagateStrides(Graph& graph);

/// Merges each run of element-wise ops that is a function of one value into an Expression.
void FuseExpressions(Graph& graph);

/// Stores values as fp16, but for the indices that a Locate makes, and for what reaches an Output,
/// a Save or an index operand without any arithmetic: those may be integers that fp16 would round.
/// Puts a Convert wherever an op needs another type than it is given.
void UseHalfPrecision(Graph& graph);

/// For each value, whether some of it comes from a ReLU by a way that keeps zeros. Only a hint.
std::vector<bool> FindRectified(const Graph& graph);

/// No pass touches a value that has a second reader, so whatever an Output reads stays exact.
inline void Optimize(Graph& graph) {
  RemoveDeadOps(graph);
  FoldAffines(graph);
  HoistAverages(graph);
  FuseResiduals(graph);
  FuseActivations(graph);
  PropagateStrides(graph);
}

}  // namespace infer::plan
