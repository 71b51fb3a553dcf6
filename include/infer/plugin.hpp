#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/registry.hpp"
#include "infer/version.hpp"

namespace infer {

/// Loads a plug-in, which is a shared library that uses INFER_PLUGIN, and registers its layers. It
/// is never unloaded, and loading it again does nothing. Throws, with the file's name, if it cannot
/// be loaded or was built for another minor release. Thread-safe.
///
/// A program that links libinfer statically must export its symbols (-rdynamic) to load plug-ins.
INFER_API void LoadPlugin(const std::filesystem::path& file);

namespace internal {

/// This layout must never change, so that every release can recognise an incompatible plug-in.
struct Plugin {
  const char* version;
  std::vector<std::string> (*layer_types)();  // Identifies the libinfer that the plug-in uses.
  void (*register_layers)();
};

}  // namespace internal
}  // namespace infer

/// Makes a shared library a plug-in. Use it once, outside any namespace, and pass it a function
/// that calls RegisterLayer. A program that links the layers directly calls that function itself
/// instead.
#define INFER_PLUGIN(register_layers)                                                     \
  extern "C" INFER_API const ::infer::internal::Plugin* InferPlugin() {                   \
    static const ::infer::internal::Plugin plugin{::infer::kVersion, ::infer::LayerTypes, \
                                                  register_layers};                       \
    return &plugin;                                                                       \
  }
