#pragma once

// OpenCV's classes that put the preprocessing and the reading of results around a Net. They are
// handles, as a Net is. For a model that is not Caffe's, each calls OpenCV's class of its name.

#include <algorithm>
#include <memory>
#include <opencv2/dnn.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "infer/dnn/detail/model_core.hpp"
#include "infer/dnn/net.hpp"
#include "infer/dnn/read.hpp"

namespace infer {
namespace dnn {

// NOLINTBEGIN(google-explicit-constructor): OpenCV's constructors convert too.

class Model {
 public:
  /// Has no network until another is assigned to it.
  Model() = default;
  Model(const cv::String& model, const cv::String& config = "") : Model(readNet(model, config)) {}
  Model(const Net& network) : Model(network, Make<cv::dnn::Model>) {}

  Model& setInputSize(int width, int height) {
    if (state().opencv) state().opencv->setInputSize(width, height);
    if (state().core) std::tie(state().core->width, state().core->height) = std::tie(width, height);
    return *this;
  }
  Model& setInputSize(const cv::Size& size) { return setInputSize(size.width, size.height); }

  Model& setInputMean(const cv::Scalar& mean) {
    if (state().opencv) state().opencv->setInputMean(mean);
    state().mean = mean;
    return *this;
  }

  /// Unlike for the mean, one number is for all channels.
  Model& setInputScale(const cv::Scalar& scale) {
    if (state().core) {
      state().core->scale = {scale[0], scale[1], scale[2], scale[3]};
    } else if (scale.isReal()) {
      state().opencv->setInputScale(scale[0]);
    } else {
#if INFER_OPENCV_VERSION >= 411
      state().opencv->setInputScale(scale);
#else
      dnn_detail::Refuse("a scale for each channel needs a Caffe model, or OpenCV 4.11");
#endif
    }
    return *this;
  }

  Model& setInputCrop(bool crop) {
    if (state().opencv) state().opencv->setInputCrop(crop);
    state().crop = crop;
    return *this;
  }

  Model& setInputSwapRB(bool swapRB) {
    if (state().opencv) state().opencv->setInputSwapRB(swapRB);
    state().swap = swapRB;
    return *this;
  }

  void setInputParams(double scale = 1.0, const cv::Size& size = cv::Size(),
                      const cv::Scalar& mean = cv::Scalar(), bool swapRB = false,
                      bool crop = false) {
    setInputScale(scale).setInputSize(size).setInputMean(mean);
    setInputSwapRB(swapRB).setInputCrop(crop);
  }

  Model& setOutputNames(const std::vector<cv::String>& outNames) {
    if (state().core) {
      state().core->outputs = outNames;
    } else {
#if INFER_OPENCV_VERSION >= 411
      state().opencv->setOutputNames(outNames);
#else
      dnn_detail::Refuse("setOutputNames needs a Caffe model, or OpenCV 4.11");
#endif
    }
    return *this;
  }

  Model& setPreferableBackend(int backendId) {
    state().net.setPreferableBackend(backendId);
    return *this;
  }

  Model& setPreferableTarget(int targetId) {
    state().net.setPreferableTarget(targetId);
    return *this;
  }

  Model& enableWinograd(bool useWinograd) {
    state().net.enableWinograd(useWinograd);
    return *this;
  }

  void predict(cv::InputArray frame, cv::OutputArrayOfArrays outs) const {
    if (state().opencv) return state().opencv->predict(frame, outs);
    dnn_detail::Deliver(Predict(frame, dnn_detail::Needs::kAnyOutputs), outs);
  }

  Net& getNetwork_() const { return state().net; }

 protected:
  using OpenCvModel = std::shared_ptr<cv::dnn::Model>;

  struct State {
    Net net;
    OpenCvModel opencv;  // Either this is set, or the next.
    std::unique_ptr<dnn_detail::ModelCore> core;
    cv::Scalar mean;
    bool swap = false;
    bool crop = false;
    bool softmax = false;
    bool nms_across_classes = false;
  };

  template <class Class>
  static OpenCvModel Make(const cv::dnn::Net& network) {
    return std::make_shared<Class>(network);
  }

  Model(const Net& network, OpenCvModel (*make)(const cv::dnn::Net&))
      : state_(std::make_shared<State>()) {
    state_->net = network;
    if (!network.caffe_) {
      state_->opencv = make(network.opencv_);
      return;
    }
    dnn_detail::AsOpenCv([&] { state_->core.reset(new dnn_detail::ModelCore(network.core())); });
  }

  State& state() const {
    if (!state_) dnn_detail::Refuse("the Model has no network");
    return *state_;
  }

  /// Null for a Caffe model.
  template <class Class>
  Class* opencv() const {
    return static_cast<Class*>(state().opencv.get());
  }

  // These two are only for a Caffe model.
  dnn_detail::NetCore& net_core() const { return state().net.core(); }

  std::vector<cv::Mat> Predict(cv::InputArray frame, dnn_detail::Needs needs) const {
    State& self = state();
    dnn_detail::AsOpenCv([&] {
      self.core->Check(net_core(), needs);
      const cv::Size size(self.core->width, self.core->height);
      const cv::Mat blob = cv::dnn::blobFromImage(frame, 1, size, self.mean, self.swap, self.crop);
      self.core->SetInputs(net_core(), dnn_detail::ViewOf(blob));
    });
    std::vector<cv::Mat> results;
    self.net.forward(results, self.core->outputs);
    return results;
  }

 private:
  std::shared_ptr<State> state_;
};

class ClassificationModel : public Model {
 public:
  ClassificationModel() = default;
  ClassificationModel(const cv::String& model, const cv::String& config = "")
      : ClassificationModel(readNet(model, config)) {}
  ClassificationModel(const Net& network) : Model(network, Make<Theirs>) {}

  ClassificationModel& setEnableSoftmaxPostProcessing(bool enable) {
#if INFER_OPENCV_VERSION >= 406
    if (opencv<Theirs>()) opencv<Theirs>()->setEnableSoftmaxPostProcessing(enable);
#else
    if (opencv<Theirs>()) dnn_detail::Refuse("the softmax needs a Caffe model, or OpenCV 4.6");
#endif
    state().softmax = enable;
    return *this;
  }
  bool getEnableSoftmaxPostProcessing() const { return state().softmax; }

  /// The best class, and its score.
  std::pair<int, float> classify(cv::InputArray frame) {
    if (opencv<Theirs>()) return opencv<Theirs>()->classify(frame);
    const cv::Mat scores = Predict(frame, dnn_detail::Needs::kOneOutput)[0];
    return dnn_detail::AsOpenCv(
        [&] { return dnn_detail::BestClass(dnn_detail::ViewOf(scores), state().softmax); });
  }

  void classify(cv::InputArray frame, int& classId, float& conf) {
    std::tie(classId, conf) = classify(frame);
  }

 private:
  using Theirs = cv::dnn::ClassificationModel;
};

class SegmentationModel : public Model {
 public:
  SegmentationModel(const cv::String& model, const cv::String& config = "")
      : SegmentationModel(readNet(model, config)) {}
  SegmentationModel(const Net& network) : Model(network, Make<Theirs>) {}

  /// The best class of each of the output's pixels, in 8 bits.
  void segment(cv::InputArray frame, cv::OutputArray mask) {
    if (opencv<Theirs>()) return opencv<Theirs>()->segment(frame, mask);
    const cv::Mat scores = Predict(frame, dnn_detail::Needs::kOneOutput)[0];
    auto classes = dnn_detail::AsOpenCv(
        [&] { return dnn_detail::BestClassOfEachPixel(dnn_detail::ViewOf(scores)); });
    cv::Mat(scores.size[2], scores.size[3], CV_8U, classes.data()).copyTo(mask);
  }

 private:
  using Theirs = cv::dnn::SegmentationModel;
};

class DetectionModel : public Model {
 public:
  DetectionModel() = default;
  DetectionModel(const cv::String& model, const cv::String& config = "")
      : DetectionModel(readNet(model, config)) {}
  DetectionModel(const Net& network) : Model(network, Make<Theirs>) {}

  DetectionModel& setNmsAcrossClasses(bool value) {
    if (opencv<Theirs>()) opencv<Theirs>()->setNmsAcrossClasses(value);
    state().nms_across_classes = value;
    return *this;
  }
  bool getNmsAcrossClasses() const { return state().nms_across_classes; }

  /// As in OpenCV, the suppression in a Caffe model is the DetectionOutput layer's alone.
  void detect(cv::InputArray frame, std::vector<int>& classIds, std::vector<float>& confidences,
              std::vector<cv::Rect>& boxes, float confThreshold = 0.5F, float nmsThreshold = 0.0F) {
    if (auto* theirs = opencv<Theirs>())
      return theirs->detect(frame, classIds, confidences, boxes, confThreshold, nmsThreshold);
    const std::vector<cv::Mat> results = Predict(frame, dnn_detail::Needs::kDetections);
    std::vector<dnn_detail::ArrayView> views(results.size());
    std::transform(results.begin(), results.end(), views.begin(), dnn_detail::ViewOf);
    const std::vector<dnn_detail::Detection> found = dnn_detail::AsOpenCv([&] {
      return state().core->Detections(net_core(), views, frame.cols(), frame.rows(), confThreshold);
    });
    classIds.clear();
    confidences.clear();
    boxes.clear();
    for (const dnn_detail::Detection& one : found) {
      classIds.push_back(one.class_id);
      confidences.push_back(one.score);
      boxes.emplace_back(one.x, one.y, one.width, one.height);
    }
  }

 private:
  using Theirs = cv::dnn::DetectionModel;
};

// NOLINTEND(google-explicit-constructor)

}  // namespace dnn
}  // namespace infer
