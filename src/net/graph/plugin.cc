#include "infer/plugin.hpp"

#include <fmt/format.h>

#include <memory>
#include <mutex>
#include <set>
#include <string_view>

#include "src/core/errors.hpp"
#include "src/os/fork.hpp"
#include "src/os/library.hpp"

namespace infer {
namespace {

/// "0.1" of "0.1.7". Layer's virtual functions may change from one of these to the next.
std::string_view MinorRelease(std::string_view version) {
  return version.substr(0, version.rfind('.'));
}

/// Held while a plug-in loads and registers. fork() cannot wait for that, so a child gets a new
/// one.
std::mutex loading;

[[maybe_unused]] const bool renewed_by_fork =
    (os::OnForkInChild([] { std::construct_at(&loading); }), true);

}  // namespace

void LoadPlugin(const std::filesystem::path& file) {
  static std::set<const internal::Plugin*> loaded;
  const std::scoped_lock lock(loading);
  internal::At(file.string(), [&] {
    // Lazily, so that one for another release gets as far as saying which that is.
    const os::Library library(std::filesystem::absolute(file), os::Library::Binding::kLazy);
    if (!library.failure().empty()) {
      throw Error(
          fmt::format("cannot load it as a plug-in for infer {}: {}", kVersion, library.failure()));
    }
    auto* describe = library.Find<const internal::Plugin*()>("InferPlugin");
    if (describe == nullptr) throw Error("this library is not a plug-in: it lacks INFER_PLUGIN");
    const internal::Plugin& plugin = *describe();
    if (loaded.contains(&plugin)) return;
    if (MinorRelease(plugin.version) != MinorRelease(kVersion)) {
      throw Error(fmt::format("this plug-in was built for infer {}, and this is {}; build it again",
                              plugin.version, kVersion));
    }
    if (plugin.layer_types != &LayerTypes) {
      throw Error(
          "this plug-in reaches another copy of libinfer than the program does. Link both to "
          "libinfer.so, or link the program with -rdynamic.");
    }
    plugin.register_layers();
    loaded.insert(&plugin);
  });
}

}  // namespace infer
