#pragma once

#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "src/format/model.hpp"
#include "src/net/graph/registry.hpp"
#include "src/net/graph/wiring.hpp"
#include "src/net/run/runner.hpp"
#include "src/net/run/runtime.hpp"
#include "src/net/weights/weight_store.hpp"

namespace infer::internal {

/// The parts of a Net, behind its public face. Each may refer to those before it.
class Engine {
 public:
  /// `with_splits` has its Splits, and `options.fork` has been chosen. `original` is for a clone.
  Engine(std::shared_ptr<const format::Model> with_splits,
         std::vector<LayerFactory> layer_factories, const NetOptions& options,
         cpu::Hardware hardware, const Engine* original = nullptr);

  const std::shared_ptr<const format::Model> model;
  const std::vector<LayerFactory> factories;  // Clones use these, whatever is registered since.
  Runtime runtime;
  Wiring wiring;
  WeightStore weights;
  Runner runner;
  std::vector<std::string> warnings;

 private:
  /// A layer's destructor may read its weights, which calls into `weights`. So the layers go first,
  /// and those that share a weight go before its owner.
  struct LayerDestroyer {
    Wiring& wiring;

    ~LayerDestroyer() {
      for (Node& node : std::views::reverse(wiring.nodes)) node.DestroyLayer();
    }
  };

  LayerDestroyer layer_destroyer_{wiring};
};

/// Net::Clone, with other options.
Net CloneNet(const Net& net, const NetOptions& options);

/// Net::ShareTrainedLayersWith.
void ShareWeights(const Net& source, Net& target);

}  // namespace infer::internal
