#pragma once

#include <vector>

#include "infer/registry.hpp"
#include "src/format/model.hpp"

namespace infer::internal {

/// The factory of each of the model's layers. Throws one Error that lists all unknown types.
std::vector<LayerFactory> FindFactories(const format::Model& model);

}  // namespace infer::internal
