#include "src/net/graph/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <set>
#include <utility>

#include "src/core/errors.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/builtin_types.hpp"
#include "src/os/fork.hpp"

namespace infer {
namespace {

std::mutex& Mutex() { return os::ForkSafeMutex(os::GlobalLock::kRegistry); }

layers::Registry& TheRegistry() {
  static layers::Registry registry = [] {
    layers::Registry builtins;
    layers::RegisterAll(builtins);
    return builtins;
  }();
  return registry;
}

auto CopyOfFactories() {
  const std::scoped_lock lock(Mutex());
  return TheRegistry().factories;
}

/// Where a type that is not built in comes from, or what it may be a slip for.
std::string Hint(const std::string& type) {
  constexpr std::pair<std::string_view, std::string_view> kForks[] = {
      {"senlinuc/caffe_ocr", " DenseBlock Transpose Lstm Reverse CTCGreedyDecoder WarpCTCLoss "},
      {"weiliu89/caffe, for training SSD", " MultiBoxLoss DetectionEvaluate VideoData "},
      {"rbgirshick/caffe-fast-rcnn, for training", " SmoothL1Loss "},
      {"eric612/MobileNet-YOLO", " YoloDetectionOutput Yolov3DetectionOutput Yolov3 RegionLoss "},
      {"lmb-freiburg/flownet2", " Correlation Resample FlowWarp DataAugmentation ChannelNorm "},
      {"ydwen/caffe-face", " CenterLoss "},
      {"wy1iu/sphereface", " MarginInnerProduct "},
      {"torrvision/crfasrnn", " MultiStageMeanfield "},
      {"DeepLab", " DenseCRF SegAccuracy MatWrite "},
      {"facebook/C3D", " Convolution3D Pooling3D CONVOLUTION3D POOLING3D "},
      {"NVIDIA/caffe", " DetectNetTransformation L1Loss "}};
  for (const auto& [fork, types] : kForks) {
    if (types.find(" " + type + " ") != std::string_view::npos)
      return fmt::format("; from {}", fork);
  }
  return internal::DidYouMean(type, LayerTypes());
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
  std::set<std::string> unknown;
  std::vector<std::string> complaints;
  for (const format::LayerSpec& layer : model.layers) {
    if (const auto found = all.find(layer.type); found != all.end()) {
      factories.push_back(found->second);
    } else if (unknown.insert(layer.type).second) {
      complaints.push_back(fmt::format(R"("{}" (line {}, layer "{}"{}))", layer.type,
                                       layer.block->line, layer.name, Hint(layer.type)));
    }
  }
  if (complaints.empty()) return factories;
  throw LocatedError(model.origin,
                     fmt::format("unknown layer type{} {}. A plug-in can add a type.",
                                 complaints.size() > 1 ? "s" : "", fmt::join(complaints, ", ")));
}

}  // namespace infer
