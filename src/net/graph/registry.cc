#include "src/net/graph/registry.hpp"

#include <fmt/format.h>

#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "src/net/graph/builtin_types.hpp"
#include "src/os/fork.hpp"

namespace infer {
namespace {

std::mutex& Mutex() { return os::ForkSafeMutex(os::GlobalLock::kRegistry); }

/// The types of the first release. A plug-in may have been written for any other name, and has to
/// keep working when a built-in layer of that name is added.
constexpr std::string_view kReservedTypes =
    " AbsVal Accuracy AnnotatedData ArgMax Axpy BN BNLL BatchNorm BatchReindex Bias Clip Concat "
    "ContrastiveLoss Convolution ConvolutionDepthwise Crop Data Deconvolution DenseImageData "
    "DepthwiseConvolution DetectionOutput Dropout DummyData ELU Eltwise Embed EuclideanLoss Exp "
    "Filter Flatten HDF5Data HingeLoss Im2col ImageData ImageSegData InfogainLoss InnerProduct "
    "Input Interp LRN LSTM Log MVN MemoryData MultinomialLogisticLoss Normalize PReLU "
    "PSROIPooling Parameter Permute Pooling Power PriorBox Proposal Python RNN ROIPooling ReLU "
    "ReLU6 Reduction Reshape SPP Scale ShuffleChannel Sigmoid SigmoidCrossEntropyLoss Silence "
    "Slice Softmax SoftmaxWithLoss Split Swish TanH Threshold Tile Upsample WindowData ";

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
  const bool gives_way =
      internal::IsBuiltin(entry) && kReservedTypes.find(" " + type + " ") == std::string_view::npos;
  if (entry && !gives_way && if_taken == IfTaken::kThrow) {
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
