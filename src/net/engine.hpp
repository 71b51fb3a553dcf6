#pragma once

#include <functional>
#include <memory>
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
  /// `with_splits` has its Splits. `original` is for a clone.
  Engine(std::shared_ptr<const format::Model> with_splits,
         std::vector<LayerFactory> layer_factories, const NetOptions& options,
         cpu::Hardware hardware, const Engine* original = nullptr);

  const std::shared_ptr<const format::Model> model;
  const std::vector<LayerFactory> factories;  // Clones use these, whatever is registered since.
  Runtime runtime;
  Wiring wiring;
  WeightStore weights;
  Runner runner;
};

/// Gives the factory of each layer of a model that has its Splits.
using FactoryFinder = std::function<std::vector<LayerFactory>(const format::Model& model)>;

/// What Net's constructors do once they have parsed the prototxt.
Net NewNet(const format::Model& model, const NetOptions& options,
           const FactoryFinder& find_factories = FindFactories,
           cpu::Hardware hardware = cpu::Hardware::Detect());

/// Net::Clone, with other options.
Net CloneNet(const Net& net, const NetOptions& options);

/// Net::ShareTrainedLayersWith.
void ShareWeights(const Net& source, Net& target);

}  // namespace infer::internal
