#include "src/net/engine.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "src/core/budget.hpp"
#include "src/core/errors.hpp"
#include "src/net/forks.hpp"
#include "src/os/fork.hpp"

namespace infer::internal {
namespace {

Wiring Wire(const format::Model& model, const std::vector<LayerFactory>& factories,
            Runtime& runtime) {
  const Runtime::Scope scope(runtime);
  return {model, factories, runtime.options().input_shapes, ForkNamed(runtime.options().fork).id};
}

Quantization::Layers Int8Layers() {
  const char* variable = std::getenv("INFER_INT8_LAYERS");
  const std::string name = variable != nullptr ? variable : "";
  if (name == "all") return Quantization::Layers::kAll;
  if (name.empty() || name == "faster") return Quantization::Layers::kThoseThatGain;
  throw Error("INFER_INT8_LAYERS is \"" + name + "\", but must be faster or all");
}

/// A clone takes its original's calibration, whatever has become of the file.
std::optional<Quantization> QuantizationFor(const NetOptions& options, const Engine* original) {
  if (options.precision != Precision::kInt8) {
    if (options.calibration.empty()) return std::nullopt;
    throw Error("a calibration is only for int8; add -precision int8 (NetOptions::precision)");
  }
  if (options.reference) throw Error("int8 was requested, but the reference layers are only fp32");
  if (options.calibration.empty()) {
    throw Error(
        "int8 needs -calibration FILE (NetOptions::calibration), which a run with -calibrate FILE "
        "writes from pictures, and `infer calibrate` from .npy files");
  }
  if (original != nullptr && original->runner.quantization())
    return Quantization(original->runner.quantization()->calibration(), Int8Layers());
  return Quantization(
      std::make_shared<format::Calibration>(format::ReadCalibration(options.calibration)),
      Int8Layers());
}

/// Sharing weights updates their source, which several threads may be cloning.
std::scoped_lock<std::mutex> LockSharing() {
  return std::scoped_lock(os::ForkSafeMutex(os::GlobalLock::kCloning));
}

}  // namespace

Engine::Engine(std::shared_ptr<const format::Model> with_splits,
               std::vector<LayerFactory> layer_factories, const NetOptions& options,
               cpu::Hardware hardware, const Engine* original)
    : model(std::move(with_splits)),
      factories(std::move(layer_factories)),
      runtime(options, hardware, original != nullptr ? &original->runtime : nullptr),
      wiring(Wire(*model, factories, runtime)),
      weights(runtime.actor(), runtime, options.use_fillers),
      runner(*model, wiring, weights, runtime) {
  for (const Node& node : wiring.nodes)
    At(node.spec().location, [&] { weights.AddLayer(node.spec(), node.layer()); });
  At(model->origin,
     [&] { RequireWithinLimit(weights.parameter_count() * sizeof(float), "the weights"); });
  for (const auto& [name, shape] : options.input_shapes) {
    if (std::ranges::count(wiring.inputs.names, name) == 0) {
      throw LocatedError(model->origin,
                         fmt::format(R"("{}" is not an input of the network, whose inputs are: {})",
                                     name, QuotedList(wiring.inputs.names)));
    }
    wiring.first_by_name.at(name)->blob.Reshape(shape);
  }
  runner.set_quantization(QuantizationFor(options, original));
  runner.Reshape();
  if (original != nullptr) warnings = original->warnings;
  VLOG(1) << model->origin << ": " << wiring.nodes.size() << " layers, on "
          << runtime.device().name();
}

Net CloneNet(const Net& net, const NetOptions& options) {
  Engine& source = EngineOf(net);
  Net clone = NetOf(std::make_unique<Engine>(source.model, source.factories, options,
                                             source.runtime.hardware(), &source));
  {
    const auto lock = LockSharing();
    EngineOf(clone).weights.ShareFrom(source.weights);
  }
  for (std::size_t i = 0; i < net.input_blobs().size(); ++i)
    clone.input_blobs()[i]->ReshapeLike(*net.input_blobs()[i]);
  clone.Reshape();
  return clone;
}

void ShareWeights(const Net& source, Net& target) {
  const auto lock = LockSharing();
  At(EngineOf(source).model->origin,
     [&] { EngineOf(target).weights.ShareByName(EngineOf(source).weights); });
}

Engine& EngineOf(const Net& net) { return *net.engine_; }

Net NetOf(std::unique_ptr<Engine> engine) { return Net(std::move(engine)); }

}  // namespace infer::internal
