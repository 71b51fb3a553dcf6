#pragma once

// The last layers of detectors. Their own files say what they compute.

#include <span>

#include "src/core/boxes.hpp"
#include "src/onnx/graph.hpp"

namespace infer::onnx {

/// The column and the row of each cell of an N x C x H x W map, as (H x W) x 1 x 2 floats.
Value CellsOf(Value map);

/// Which boxes are kept. A negative limit is none.
struct Suppression {
  float least_score;  // A box needs more.
  int before;         // For each class.
  float overlap;
  int after;  // For each picture.
};

/// SSD's DetectionOutput, for boxes that all classes share. Gives 1 x 1 x rows x 7.
Value DetectionRows(Value offsets, Value scores, Value priors, int classes, int background,
                    const internal::PriorCoding& coding, const Suppression& suppression);

/// Faster R-CNN's Proposal. Gives rows of picture, left, top, right, bottom and score.
Value ProposalRows(Value scores, Value deltas, Value info, std::span<const internal::Box> anchors,
                   float stride, float min_size, const Suppression& suppression);

}  // namespace infer::onnx
