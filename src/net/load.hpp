#pragma once

// From a parsed prototxt to a Net.

#include <functional>
#include <vector>

#include "infer/net.hpp"
#include "src/cpu/isa.hpp"
#include "src/format/model.hpp"
#include "src/net/graph/registry.hpp"
#include "src/net/weights/weight_files.hpp"

namespace infer::internal {

/// As FindFactories. The model outlives those of its factories that are called.
using FactoryFinder = std::function<std::vector<LayerFactory>(const format::Model& model)>;

/// What Net's constructors do once they have parsed the prototxt: selects the layers, chooses the
/// fork, builds them and loads `weights`, unless that is null. Where a layer's spelling has two
/// meanings, the layers may be built more than once. The Net has those that were built last.
Net NewNet(format::Model model, const NetOptions& options, const WeightFile* weights = nullptr,
           const FactoryFinder& find_factories = FindFactories,
           cpu::Hardware hardware = cpu::Hardware::Detect());

}  // namespace infer::internal
