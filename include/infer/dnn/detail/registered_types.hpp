#pragma once

// Runs a program's own `cv::dnn::Layer` classes inside infer.

#include <map>
#include <memory>
#include <mutex>
#include <opencv2/dnn.hpp>
#include <string>
#include <utility>
#include <vector>

#include "infer/dnn/detail/convert.hpp"
#include "infer/dnn/detail/net_core.hpp"
#include "infer/export.hpp"

namespace infer {
namespace dnn_detail {

class OpenCvLayer final : public CustomLayer {
 public:
  explicit OpenCvLayer(cv::Ptr<cv::dnn::Layer> layer) : layer_(std::move(layer)) {
    if (!layer_) throw Error("the registered function made no layer");
  }

  std::vector<Shape> OutputShapes(const std::vector<Shape>& inputs, std::size_t tops) override {
    std::vector<MatShape> outputs;
    std::vector<MatShape> internals;
    layer_->getMemoryShapes(ConvertShapes<MatShape>(inputs), static_cast<int>(tops), outputs,
                            internals);
    internals_.clear();
    for (const Shape& shape : ConvertShapes<Shape>(internals))
      internals_.emplace_back(shape, CV_32F, cv::Scalar());
    finalized_ = false;
    shapes_ = ConvertShapes<Shape>(outputs);
    return shapes_;
  }

  void Forward(const std::vector<ArrayView>& inputs, const std::vector<float*>& outputs) override {
    std::vector<cv::Mat> in;
    std::vector<cv::Mat> tops;
    in.reserve(inputs.size());
    tops.reserve(shapes_.size());
    for (const ArrayView& input : inputs) in.push_back(Wrap(input.shape, input.values));
    for (std::size_t i = 0; i < shapes_.size(); ++i)
      tops.push_back(i < outputs.size() ? Wrap(shapes_[i], outputs[i])
                                        : cv::Mat(shapes_[i], CV_32F));
    std::vector<cv::Mat> out = tops;
    if (!finalized_) layer_->finalize(cv::_InputArray(in), cv::_OutputArray(out));
    finalized_ = true;
    layer_->forward(cv::_InputArray(in), cv::_OutputArray(out), cv::_OutputArray(internals_));
    // The layer may have put other Mats in the place of those that it was given.
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (i >= out.size() || out[i].size != tops[i].size || out[i].channels() != 1)
        throw Error("forward gave other shapes than getMemoryShapes");
      if (out[i].data != tops[i].data) out[i].convertTo(tops[i], CV_32F);
    }
  }

 private:
  cv::Ptr<cv::dnn::Layer> layer_;
  std::vector<Shape> shapes_;
  std::vector<cv::Mat> internals_;
  bool finalized_ = false;
};

inline cv::dnn::DictValue ToDictValue(const Field& field) {
  using cv::dnn::DictValue;
  if (!field.integers.empty())
    return DictValue::arrayInt(field.integers.begin(), static_cast<int>(field.integers.size()));
  if (!field.reals.empty())
    return DictValue::arrayReal(field.reals.begin(), static_cast<int>(field.reals.size()));
  return DictValue::arrayString(field.texts.begin(), static_cast<int>(field.texts.size()));
}

/// The process has one. Thread-safe.
class RegisteredTypes final : public CustomTypes {
 public:
  using Constructor = cv::dnn::LayerFactory::Constructor;

  /// Visible, so that all of a program's shared libraries get the same one.
  INFER_API static const std::shared_ptr<RegisteredTypes>& Get() {
    static const auto types = std::make_shared<RegisteredTypes>();
    return types;
  }

  void Push(const std::string& type, Constructor constructor) {
    const std::lock_guard<std::mutex> lock(mutex_);
    constructors_[type].push_back(constructor);
  }

  void Pop(const std::string& type) {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::vector<Constructor>& stack = constructors_[type];
    if (!stack.empty()) stack.pop_back();
  }

  bool Has(const std::string& type) const override { return Latest(type) != nullptr; }

  std::unique_ptr<CustomLayer> Make(const std::string& name, const std::string& type,
                                    const std::vector<Field>& fields,
                                    const std::vector<Array>& weights) const override {
    const Constructor constructor = Latest(type);
    if (constructor == nullptr) throw Error("its type is no longer registered");
    cv::dnn::LayerParams params;
    params.name = name;
    params.type = type;
    params.blobs = CopyToMats(weights);
    for (const Field& field : fields) params.set(field.name, ToDictValue(field));
    return std::unique_ptr<CustomLayer>(new OpenCvLayer(constructor(params)));
  }

 private:
  Constructor Latest(const std::string& type) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = constructors_.find(type);
    return found == constructors_.end() || found->second.empty() ? nullptr : found->second.back();
  }

  mutable std::mutex mutex_;
  std::map<std::string, std::vector<Constructor>> constructors_;
};

}  // namespace dnn_detail
}  // namespace infer
