#pragma once

#include <map>
#include <string>
#include <vector>

#include "infer/registry.hpp"
#include "src/format/model.hpp"

namespace infer::internal {

/// Looks at every layer by itself, which needs no shapes. If a type or a field is unknown, a value
/// is refused or a bottom is missing, throws an UnsupportedLayersError that lists them all and
/// offers the part of the network that can run. `model` has no Splits yet, and `factories` are
/// those of its layers. The fields of plug-ins are not looked at, since they may read them at any
/// time.
void RejectUnsupported(const format::Model& model, const std::vector<LayerFactory>& factories);

/// Throws such an error for the layers with these indices and causes. `model` has its Splits.
[[noreturn]] void RejectLayers(const format::Model& model,
                               const std::map<int, std::string>& causes);

}  // namespace infer::internal
