#pragma once

#include <list>
#include <string>
#include <vector>

#include "infer/blob.hpp"
#include "infer/params.hpp"

namespace infer::internal {

/// What a weight holds until it is loaded.
struct Filler {
  Params params;
  float fallback;  // Where `params` are random, or say nothing.
};

/// The private part of a Layer. It lies apart, since plug-ins have a Layer's size compiled in.
struct LayerState {
  std::string name;
  std::string type;
  std::vector<std::string> bottom_names;
  std::vector<std::string> top_names;

  // One of each for each weight.
  std::list<Blob> weights;
  std::vector<Blob*> weight_pointers;
  std::vector<Filler> fillers;

  /// Leaves the filling to the Net, which first sees whether all weights fit into memory. Not for
  /// a plug-in, which may look at a weight as soon as it has added it.
  bool fills_later = false;

  /// Known once Forward_gpu has been called.
  bool lacks_gpu_forward = false;
};

}  // namespace infer::internal
