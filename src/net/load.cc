#include "src/net/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/layer_state.hpp"
#include "src/core/printable.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/engine.hpp"
#include "src/net/forks.hpp"
#include "src/net/graph/declared_shapes.hpp"
#include "src/net/graph/refusal.hpp"
#include "src/net/graph/selection.hpp"
#include "src/net/graph/splits.hpp"

namespace infer::internal {
namespace {

using format::LayerSpec;
using format::Model;

/// Null if the caller leaves it open.
const ForkInfo* GivenFork(const NetOptions& options) {
  if (!options.fork.empty()) return &ForkNamed(options.fork);
  const char* name = std::getenv("INFER_FORK");
  if (name == nullptr || *name == '\0') return nullptr;
  return At("INFER_FORK", [&] { return &ForkNamed(name); });
}

/// The first layer whose result the Net's fork changes, or null.
const LayerSpec* FirstFollower(const Net& net) {
  for (const Node& node : EngineOf(net).wiring.nodes) {
    if (StateOf(node.layer()).follows_fork) return &node.spec();
  }
  return nullptr;
}

/// Applies `until`, and the shapes that stand in for data layers. Drops the shapes of those inputs
/// that are left out.
void Select(Model& model, NetOptions& options, const FactoryFinder& find_factories) {
  if (!options.input_shapes.empty()) {
    IncludeShapedSources(model, options.input_shapes);
    RetypeShapedSources(model, find_factories(model), options.input_shapes);
  }
  if (options.until.empty()) return;
  const auto sources = [&] {
    std::set<std::string> tops;
    for (const LayerSpec& layer : model.layers) {
      if (layer.bottoms.empty()) tops.insert(layer.tops.begin(), layer.tops.end());
    }
    return tops;
  };
  const std::set<std::string> before = sources();
  KeepUntil(model, options.until);
  const std::set<std::string> after = sources();
  std::erase_if(options.input_shapes, [&](const auto& given) {
    return before.contains(given.first) && !after.contains(given.first);
  });
}

/// Builds the selected layers of one model, with the meanings of one fork or another.
class Loader {
 public:
  Loader(const Model& model, const NetOptions& options, const WeightFile* weights,
         const FactoryFinder& find_factories, cpu::Hardware hardware)
      : model_(std::make_shared<const Model>(InsertSplits(model))),
        factories_(find_factories(*model_)),
        options_(options),
        weights_(weights),
        hardware_(hardware) {}

  Net Build(const ForkInfo& fork) const {
    NetOptions options = options_;
    options.fork = fork.name;
    auto engine = std::make_unique<Engine>(model_, factories_, options, hardware_);
    if (weights_ != nullptr) weights_->LoadInto(engine->weights, engine->runtime.pool());
    if (IsQuantised()) {
      engine->warnings.push_back(Printable(
          fmt::format("{}: its quantisation fields are ignored, and the network runs in floats",
                      model_->origin)));
    }
    return NetOf(std::move(engine));
  }

  /// With the fork that the fields, the shapes or the weights call for. It warns of any that they
  /// leave open.
  Net BuildWithBestFork() const {
    if (model_->fields && ViewOf(model_->fields->Copy("")).has("richness"))
      return Chosen(Build(ForkNamed("dgd")), R"(the network has the field "richness")");

    const std::vector<Rival> rivals = FindRivals();
    Net net = BuildWhatFits();
    if (FirstFollower(net) != nullptr) return net;
    for (const auto& [fork, location, without_weights] : rivals) {
      if (weights_ != nullptr && without_weights < net.layers_without_weights().size())
        return Chosen(Build(*fork), "only that fits the weights");
      EngineOf(net).warnings.push_back(Printable(fmt::format(
          "{0}: in {1} this layer {2}. If the model comes from there, add -fork {3}, or else "
          "-fork bvlc (NetOptions::fork, or the variable INFER_FORK)",
          location, fork->repository, fork->meaning, fork->name)));
    }
    return net;
  }

 private:
  /// A fork with which the network works too, and gives another answer.
  struct Rival {
    const ForkInfo* fork;
    std::string location;
    std::size_t without_weights;
  };

  template <class Test>
  bool AnyBuiltin(const Test& test) const {
    for (std::size_t i = 0; i < factories_.size(); ++i) {
      if (test(model_->layers[i]) && IsBuiltin(factories_[i])) return true;
    }
    return false;
  }

  bool IsQuantised() const {
    return (model_->fields && ViewOf(model_->fields->Copy("")).get("quantize", false)) ||
           AnyBuiltin([](const LayerSpec& layer) {
             const auto& fields = layer.block->fields;
             return std::ranges::count(fields, "quantization_param", &ParamsField::name) > 0;
           });
  }

  /// Nothing unless there is that much evidence for the fork, the network works with it, and it
  /// makes a difference.
  std::optional<Net> Try(const ForkInfo& fork, Evidence least) const {
    try {
      const auto suggests = [&](const LayerSpec& layer) {
        return layer.type == fork.type && fork.evidence(layer.NewParams()) >= least;
      };
      if (!AnyBuiltin(suggests)) return std::nullopt;
      Net net = Build(fork);
      return FirstFollower(net) != nullptr ? std::optional(std::move(net)) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::vector<Rival> FindRivals() const {
    std::vector<Rival> rivals;
    for (const ForkInfo& fork : Forks()) {
      if (const std::optional<Net> net = Try(fork, Evidence::kTypical))
        rivals.push_back(
            {&fork, FirstFollower(*net)->location, net->layers_without_weights().size()});
    }
    return rivals;
  }

  /// With the stock meanings, unless only a fork's fit.
  Net BuildWhatFits() const {
    try {
      return Build(ForkNamed(""));
    } catch (const Error&) {
      for (const ForkInfo& fork : Forks()) {
        if (std::optional<Net> net = Try(fork, Evidence::kPossible))
          return Chosen(*std::move(net), "only that fits the shapes");
      }
      throw;
    }
  }

  /// Says so, if the Net's fork makes a difference.
  static Net Chosen(Net net, std::string_view reason) {
    const ForkInfo& fork = ForkNamed(net.fork());
    if (const LayerSpec* layer = FirstFollower(net)) {
      EngineOf(net).warnings.push_back(
          Printable(fmt::format("{}: as in {} (-fork {}), this layer {}, since {}", layer->location,
                                fork.repository, fork.name, fork.meaning, reason)));
    }
    return net;
  }

  std::shared_ptr<const Model> model_;
  std::vector<LayerFactory> factories_;
  const NetOptions& options_;
  const WeightFile* weights_;
  cpu::Hardware hardware_;
};

}  // namespace

Net NewNet(Model model, const NetOptions& options, const WeightFile* weights,
           const FactoryFinder& find_factories, cpu::Hardware hardware) {
  const ForkInfo* fork = GivenFork(options);
  NetOptions selected = options;
  Select(model, selected, find_factories);

  // Looking at all layers takes time, so it waits until something is known to be wrong.
  const std::vector<LayerFactory> factories = find_factories(model);
  if (std::ranges::any_of(factories, std::logical_not<>()) ||
      (model.fields && !UnreadFields(*model.fields).empty())) {
    RejectUnsupported(model, factories);
  }
  try {
    const Loader loader(model, selected, weights, find_factories, hardware);
    return fork != nullptr ? loader.Build(*fork) : loader.BuildWithBestFork();
  } catch (const Error& error) {
    RejectUnsupported(model, factories);
    if (dynamic_cast<const LocatedError*>(&error) != nullptr)
      BlameInputShapes(model, selected.input_shapes, error);
    throw;
  }
}

}  // namespace infer::internal
