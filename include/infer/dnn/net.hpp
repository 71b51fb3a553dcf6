#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <opencv2/dnn.hpp>
#include <utility>
#include <vector>

#include "infer/dnn/detail/caffe_net.hpp"
#include "infer/dnn/detail/convert.hpp"

namespace infer {
namespace dnn {

/// Takes the place of `cv::dnn::Net`. A Caffe model runs on infer, and any other on OpenCV.
///
/// It is a handle: copies are the same network, which one thread uses at a time. Results are asked
/// for by layer, not by blob, and are copies. Only the layers that they need are built, so errors
/// in the layers show at the first forward, as they do in OpenCV.
class Net {
  using MatShape = dnn_detail::MatShape;

 public:
  /// A layer's id, in any integer type, or its name.
  struct LayerId : cv::dnn::DictValue {
    // NOLINTBEGIN(google-explicit-constructor)
    LayerId(int id) : DictValue(id) {}
    LayerId(const char* name) : DictValue(name) {}
    LayerId(const cv::String& name) : DictValue(name) {}
    LayerId(const DictValue& either) : DictValue(either) {}
    // NOLINTEND(google-explicit-constructor)
  };

  Net() = default;

  // NOLINTNEXTLINE(google-explicit-constructor): for `Net net = readNetFromONNX(file)`.
  Net(const cv::dnn::Net& net) : opencv_(net) {}

  /// For readNetFromCaffe.
  explicit Net(std::shared_ptr<dnn_detail::CaffeNet> net) : caffe_(std::move(net)) {}

  /// OpenCV's own Net, for the methods that are missing here. Throws for a Caffe model.
  cv::dnn::Net& opencvNet() const {
    if (caffe_) dnn_detail::Refuse("this is a Caffe model, which runs on infer, not on OpenCV");
    return opencv_;
  }

  bool empty() const { return caffe_ ? core().layer_names().size() == 1 : opencv_.empty(); }

  /// Copies `(blob - mean) * scalefactor`, whose shape overrides the prototxt's.
  void setInput(cv::InputArray blob, const cv::String& name = "", double scalefactor = 1.0,
                const cv::Scalar& mean = cv::Scalar()) {
    if (!caffe_) return opencv_.setInput(blob, name, scalefactor, mean);
    const cv::Mat floats = dnn_detail::DenseFloats(blob.getMat());
    dnn_detail::AsOpenCv([&] {
      core().SetInput(name, dnn_detail::ViewOf(floats), {mean[0], mean[1], mean[2], mean[3]},
                      {scalefactor});
    });
  }

  /// The first result of a layer, by default the last. A Convolution goes by the name of its top.
  cv::Mat forward(const cv::String& outputName = cv::String()) {
    return caffe_ ? Run({outputName}, false)[0][0] : opencv_.forward(outputName);
  }

  /// All results of a layer into a vector, or the first into a Mat.
  void forward(cv::OutputArrayOfArrays outputBlobs, const cv::String& outputName = cv::String()) {
    if (!caffe_) return opencv_.forward(outputBlobs, outputName);
    const bool all = outputBlobs.isMatVector() || outputBlobs.isUMatVector();
    dnn_detail::Deliver(Run({outputName}, all)[0], outputBlobs);
  }

  /// The first result of each of several layers.
  void forward(cv::OutputArrayOfArrays outputBlobs, const std::vector<cv::String>& outBlobNames) {
    if (!caffe_) return opencv_.forward(outputBlobs, outBlobNames);
    std::vector<cv::Mat> firsts;
    for (const auto& results : Run(outBlobNames, false)) firsts.push_back(results[0]);
    dnn_detail::Deliver(firsts, outputBlobs);
  }

  /// All results of each of several layers.
  void forward(std::vector<std::vector<cv::Mat>>& outputBlobs,
               const std::vector<cv::String>& outBlobNames) {
    if (!caffe_) return opencv_.forward(outputBlobs, outBlobNames);
    outputBlobs = Run(outBlobNames, true);
  }

  /// Throws for a Caffe model.
  cv::AsyncArray forwardAsync(const cv::String& outputName = cv::String()) {
    return opencvNet().forwardAsync(outputName);
  }

  /// A CUDA target runs on GPU 0, or `forward` says why it cannot. Any other runs on the CPU, with
  /// a warning in OpenCV's log if it is not the CPU's.
  void setPreferableTarget(int targetId) {
    if (!caffe_) return opencv_.setPreferableTarget(targetId);
    dnn_detail::AsOpenCv([&] { core().SetTarget(targetId); });
    caffe_->LogWarnings();
  }

  // These three do nothing for a Caffe model.
  void setPreferableBackend(int backendId) {
    if (!caffe_) opencv_.setPreferableBackend(backendId);
  }
  void enableFusion(bool fusion) {
    if (!caffe_) opencv_.enableFusion(fusion);
  }
  void enableWinograd(bool useWinograd) {
#if INFER_OPENCV_VERSION >= 407
    if (!caffe_) opencv_.enableWinograd(useWinograd);
#endif
    static_cast<void>(useWinograd);
  }

  /// Counted from 1, and -1 if there is none. Layer 0 stands for the inputs.
  int getLayerId(const cv::String& layer) const {
    return caffe_ ? core().FindLayer(layer) : opencv_.getLayerId(layer);
  }

  std::vector<cv::String> getLayerNames() const {
    if (!caffe_) return opencv_.getLayerNames();
    return {core().layer_names().begin() + 1, core().layer_names().end()};
  }

  /// Changes to the layer's `blobs` count from the next forward on.
  cv::Ptr<cv::dnn::Layer> getLayer(const LayerId& layer) const {
    if (!caffe_) return opencv_.getLayer(layer);
    return dnn_detail::AsOpenCv([&] {
      return caffe_->Lend(layer.isString() ? core().RequireLayer(layer.getStringValue())
                                           : core().RequireLayer(layer.getIntValue()));
    });
  }

  cv::Mat getParam(const LayerId& layer, int numParam = 0) const {
    return Param(*getLayer(layer), numParam);
  }

  void setParam(const LayerId& layer, int numParam, const cv::Mat& blob) {
    if (caffe_) {
      Param(*getLayer(layer), numParam) = blob;
    } else if (layer.isString()) {
      opencv_.setParam(layer.getStringValue(), numParam, blob);
    } else {
      opencv_.setParam(layer.getIntValue(), numParam, blob);
    }
  }

  std::vector<int> getUnconnectedOutLayers() const {
    return caffe_ ? core().UnreadLayers() : opencv_.getUnconnectedOutLayers();
  }

  std::vector<cv::String> getUnconnectedOutLayersNames() const {
    if (!caffe_) return opencv_.getUnconnectedOutLayersNames();
    std::vector<cv::String> names;
    for (const int id : core().UnreadLayers())
      names.push_back(core().layer_names()[static_cast<std::size_t>(id)]);
    return names;
  }

  void getLayerTypes(std::vector<cv::String>& layersTypes) const {
    if (!caffe_) return opencv_.getLayerTypes(layersTypes);
    layersTypes = core().DistinctTypes();
  }

  int getLayersCount(const cv::String& layerType) const {
    if (!caffe_) return opencv_.getLayersCount(layerType);
    const std::vector<std::string>& types = core().layer_types();
    return static_cast<int>(std::count(types.begin(), types.end(), layerType));
  }

  /// The last forward's time in ticks, and each layer's part of it. The parts come from one further
  /// forward, which the first call for these shapes makes.
  std::int64_t getPerfProfile(std::vector<double>& timings) {
    if (!caffe_) return opencv_.getPerfProfile(timings);
    const double seconds = dnn_detail::AsOpenCv([&] { return core().Profile(timings); });
    for (double& time : timings) time *= cv::getTickFrequency();
    return static_cast<std::int64_t>(seconds * cv::getTickFrequency());
  }

  std::int64_t getFLOPS(const MatShape& shape) const { return Flops(-1, {shape}); }
  std::int64_t getFLOPS(const std::vector<MatShape>& shapes) const { return Flops(-1, shapes); }
  std::int64_t getFLOPS(int layerId, const MatShape& shape) const {
    return getFLOPS(layerId, std::vector<MatShape>(1, shape));
  }
  std::int64_t getFLOPS(int layerId, const std::vector<MatShape>& shapes) const {
    if (layerId < 0) dnn_detail::Refuse("the net has no layer " + std::to_string(layerId));
    return Flops(layerId, shapes);
  }

 private:
  friend class Model;

  dnn_detail::NetCore& core() const { return caffe_->core(); }

  std::vector<std::vector<cv::Mat>> Run(const std::vector<cv::String>& layers, bool all_results) {
    return dnn_detail::AsOpenCv([&] { return caffe_->Forward(layers, all_results); });
  }

  /// The Net keeps the layer alive.
  static cv::Mat& Param(cv::dnn::Layer& layer, int index) {
    if (index < 0 || index >= static_cast<int>(layer.blobs.size()))
      dnn_detail::Refuse("layer \"" + layer.name + "\" has no blob " + std::to_string(index));
    return layer.blobs[static_cast<std::size_t>(index)];
  }

  /// An id of -1 is all layers.
  std::int64_t Flops(int id, const std::vector<MatShape>& shapes) const {
    if (caffe_) {
      return dnn_detail::AsOpenCv(
          [&] { return core().Flops(id, dnn_detail::ConvertShapes<dnn_detail::Shape>(shapes)); });
    }
#if INFER_OPENCV_VERSION < 500
    return id < 0 ? opencv_.getFLOPS(shapes) : opencv_.getFLOPS(id, shapes);
#else
    const std::vector<int> types(shapes.size(), CV_32F);
    return id < 0 ? opencv_.getFLOPS(shapes, types) : opencv_.getFLOPS(id, shapes, types);
#endif
  }

  std::shared_ptr<dnn_detail::CaffeNet> caffe_;  // If this is null, the network is the next.
  mutable cv::dnn::Net opencv_;
};

}  // namespace dnn
}  // namespace infer
