#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/layer.hpp"
#include "infer/params.hpp"

namespace infer {

/// Makes a layer from its `layer { ... }` block.
using LayerFactory = std::function<std::unique_ptr<Layer>(const Params& layer)>;

/// What to do if a type's name is taken, by a built-in type say. A built-in type that release 0.1
/// did not have always gives way, so that no plug-in breaks when one is added.
enum class IfTaken { kThrow, kReplace };

/// Adds a type for Nets loaded from now on. Thread-safe.
INFER_API void RegisterLayer(const std::string& type, LayerFactory factory,
                             IfTaken if_taken = IfTaken::kThrow);

template <std::derived_from<Layer> T>
void RegisterLayer(const std::string& type, IfTaken if_taken = IfTaken::kThrow) {
  RegisterLayer(type, [](const Params& layer) { return std::make_unique<T>(layer); }, if_taken);
}

/// The built-in and the registered types, sorted.
INFER_API std::vector<std::string> LayerTypes();

}  // namespace infer
