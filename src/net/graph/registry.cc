#include "src/net/graph/registry.hpp"

#include <fmt/format.h>

#include <memory>
#include <mutex>
#include <utility>

#include "src/net/graph/builtin_types.hpp"
#include "src/os/fork.hpp"

namespace infer {
namespace {

std::mutex& Mutex() { return os::ForkSafeMutex(os::GlobalLock::kRegistry); }

/// Its type tells a built-in factory from a registered one.
struct BuiltinFactory {
  LayerFactory make;

  std::unique_ptr<Layer> operator()(const Params& layer) const { return make(layer); }
};

layers::Registry& TheRegistry() {
  static layers::Registry registry = [] {
    layers::Registry builtins;
    layers::RegisterAll(builtins);
    for (auto& [type, factory] : builtins.factories) factory = BuiltinFactory{std::move(factory)};
    return builtins;
  }();
  return registry;
}

auto CopyOfFactories() {
  const std::scoped_lock lock(Mutex());
  return TheRegistry().factories;
}

}  // namespace

void RegisterLayer(const std::string& type, LayerFactory factory, IfTaken if_taken) {
  if (!factory) throw Error(fmt::format(R"(the factory for layer type "{}" is empty)", type));
  const std::scoped_lock lock(Mutex());
  LayerFactory& entry = TheRegistry().factories[type];
  if (entry && if_taken == IfTaken::kThrow) {
    throw Error(fmt::format(
        R"(layer type "{}" is registered already; IfTaken::kReplace replaces it)", type));
  }
  entry = std::move(factory);
}

std::vector<std::string> LayerTypes() {
  std::vector<std::string> types;
  for (const auto& entry : CopyOfFactories()) types.push_back(entry.first);
  return types;
}

std::vector<LayerFactory> internal::FindFactories(const format::Model& model) {
  const auto all = CopyOfFactories();
  std::vector<LayerFactory> factories;
  factories.reserve(model.layers.size());
  for (const format::LayerSpec& layer : model.layers) {
    const auto found = all.find(layer.type);
    factories.push_back(found != all.end() ? found->second : nullptr);
  }
  return factories;
}

bool internal::IsBuiltin(const LayerFactory& factory) {
  return factory.target<BuiltinFactory>() != nullptr;
}

}  // namespace infer
