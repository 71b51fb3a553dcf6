#pragma once

// What a program can find wrong with the values that it is given.

#include <span>
#include <string>

#include "infer/error.hpp"
#include "src/plan/placed.hpp"

namespace infer::plan {

/// An Error that is due to one of the net's layers.
struct LayerFault : Error {
  LayerFault(int layer_index, const std::string& cause) : Error(cause), layer(layer_index) {}

  int layer;
};

/// `strays` has, for each picture and channel of a Scatter, the first index that lay outside the
/// output, or else -1. Throws for the first such index.
inline void RefuseStrays(const PlacedOp& scatter, std::span<const float> strays) {
  for (const float index : strays) {
    if (index == -1) continue;
    throw LayerFault(scatter.op.layers.front(),
                     scatter.as<Scatter>().complain(index, scatter.output.area()));
  }
}

}  // namespace infer::plan
