#pragma once

#include <vector>

#include "infer/registry.hpp"
#include "src/format/model.hpp"

namespace infer::internal {

/// The factory of each of the model's layers. That of an unknown type is empty.
std::vector<LayerFactory> FindFactories(const format::Model& model);

/// Whether it makes one of the engine's own layers. Their constructors have no side effects, and
/// take every field that they know, or ask whether it is there if it is a filler.
bool IsBuiltin(const LayerFactory& factory);

}  // namespace infer::internal
