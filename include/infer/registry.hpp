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

/// What RegisterLayer does if the type's name is already registered, for example as a built-in
/// type. A built-in type that was added after release 0.1 is always replaced, so that adding one
/// never breaks an existing plug-in.
enum class IfTaken { kThrow, kReplace };

/// Registers a layer type for all Nets that are loaded afterwards. Thread-safe.
INFER_API void RegisterLayer(const std::string& type, LayerFactory factory,
                             IfTaken if_taken = IfTaken::kThrow);

template <std::derived_from<Layer> T>
void RegisterLayer(const std::string& type, IfTaken if_taken = IfTaken::kThrow) {
  RegisterLayer(type, [](const Params& layer) { return std::make_unique<T>(layer); }, if_taken);
}

/// The built-in and the registered types, sorted.
INFER_API std::vector<std::string> LayerTypes();

}  // namespace infer
