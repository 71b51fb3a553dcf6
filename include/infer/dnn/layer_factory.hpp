#pragma once

#include <opencv2/dnn.hpp>
#include <opencv2/dnn/layer.details.hpp>
#include <string>
#include <utility>

#include "infer/dnn/detail/registered_types.hpp"

namespace infer {
namespace dnn {

/// Registers a program's own `cv::dnn::Layer` classes, for Caffe models and for OpenCV's own.
/// Such a layer runs on the CPU, between infer's layers.
class LayerFactory {
 public:
  using Constructor = cv::dnn::LayerFactory::Constructor;

  /// Adds or replaces a type, also for the Nets that are loaded but have not yet run.
  static void registerLayer(const cv::String& type, Constructor constructor) {
    cv::dnn::LayerFactory::registerLayer(type, constructor);
    dnn_detail::RegisteredTypes::Get()->Push(type, constructor);
  }

  /// Undoes the latest registration of that type.
  static void unregisterLayer(const cv::String& type) {
    dnn_detail::RegisteredTypes::Get()->Pop(type);
    cv::dnn::LayerFactory::unregisterLayer(type);
  }
};

}  // namespace dnn

namespace dnn_detail {

template <class Class>
cv::Ptr<cv::dnn::Layer> CallCreate(cv::dnn::LayerParams& params) {
  return cv::Ptr<cv::dnn::Layer>(Class::create(params));
}

template <class Class>
cv::Ptr<cv::dnn::Layer> CallConstructor(cv::dnn::LayerParams& params) {
  return cv::Ptr<cv::dnn::Layer>(new Class(params));
}

/// Keeps a type registered while it lives.
class ScopedType {
 public:
  ScopedType(std::string type, dnn::LayerFactory::Constructor constructor)
      : type_(std::move(type)) {
    dnn::LayerFactory::registerLayer(type_, constructor);
  }
  ScopedType(const ScopedType&) = delete;
  ScopedType& operator=(const ScopedType&) = delete;
  ~ScopedType() { dnn::LayerFactory::unregisterLayer(type_); }

 private:
  std::string type_;
};

}  // namespace dnn_detail
}  // namespace infer

// OpenCV's macros name `cv::dnn` themselves. Left alone, they would register a replacement for
// Crop, say, that infer never saw.
#undef CV_DNN_REGISTER_LAYER_FUNC
#undef CV_DNN_REGISTER_LAYER_CLASS
#undef CV_DNN_REGISTER_LAYER_FUNC_STATIC
#undef CV_DNN_REGISTER_LAYER_CLASS_STATIC
#define CV_DNN_REGISTER_LAYER_FUNC(type, function) \
  ::infer::dnn::LayerFactory::registerLayer(#type, function);
#define CV_DNN_REGISTER_LAYER_CLASS(type, Class) \
  ::infer::dnn::LayerFactory::registerLayer(#type, ::infer::dnn_detail::CallCreate<Class>);
#define CV_DNN_REGISTER_LAYER_FUNC_STATIC(type, function) \
  static const ::infer::dnn_detail::ScopedType infer_registered_##type(#type, function);
#define CV_DNN_REGISTER_LAYER_CLASS_STATIC(type, Class)                 \
  static const ::infer::dnn_detail::ScopedType infer_registered_##type( \
      #type, ::infer::dnn_detail::CallConstructor<Class>);
