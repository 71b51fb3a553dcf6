#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <opencv2/imgcodecs.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "infer/dnn.hpp"

namespace dnn_test {

using testing::ElementsAre;
using testing::HasSubstr;
using Floats = std::vector<float>;
using Names = std::vector<cv::String>;
using Shape = std::vector<int>;

constexpr const char* kPrototxt = INFER_FASHION "/deploy.prototxt";
constexpr const char* kWeights = INFER_FASHION "/weights.caffemodel";

// A typed test states OpenCV's behaviour, and runs on both of these.

struct Infer {
  using Net = infer::dnn::Net;
  using Model = infer::dnn::Model;
  using ClassificationModel = infer::dnn::ClassificationModel;
  using DetectionModel = infer::dnn::DetectionModel;
  using SegmentationModel = infer::dnn::SegmentationModel;

  template <class... Arguments>
  static Net FromCaffe(const Arguments&... arguments) {
    return infer::dnn::readNetFromCaffe(arguments...);
  }
  template <class... Arguments>
  static Net Read(const Arguments&... arguments) {
    return infer::dnn::readNet(arguments...);
  }
};

struct OpenCv {
  using Net = cv::dnn::Net;
  using Model = cv::dnn::Model;
  using ClassificationModel = cv::dnn::ClassificationModel;
  using DetectionModel = cv::dnn::DetectionModel;
  using SegmentationModel = cv::dnn::SegmentationModel;

  template <class... Arguments>
  static Net FromCaffe(const Arguments&... arguments) {
    return cv::dnn::readNetFromCaffe(arguments...);
  }
  template <class... Arguments>
  static Net Read(const Arguments&... arguments) {
    return cv::dnn::readNet(arguments...);
  }
};

using Both = testing::Types<Infer, OpenCv>;

template <class Library>
typename Library::Net FromText(const std::string& text) {
  return Library::FromCaffe(text.data(), text.size());
}

/// A layer of a prototxt. `bottoms` and `tops` are lists of names, with spaces between.
inline std::string Op(const std::string& name, const std::string& type, const std::string& bottoms,
                      const std::string& tops, const std::string& fields = "") {
  std::string text = "layer { name: '" + name + "' type: '" + type + "' ";
  std::string blob;
  for (std::istringstream in(bottoms); in >> blob;) text += "bottom: '" + blob + "' ";
  for (std::istringstream in(tops); in >> blob;) text += "top: '" + blob + "' ";
  return text + fields + " }\n";
}

/// OpenCV takes any lengths for an input, but only this number of axes.
inline std::string Input(const std::string& name, const std::string& dims = "1, 1") {
  return Op(name, "Input", "", name, "input_param { shape { dim: [" + dims + "] } }");
}

inline cv::Mat Blob(const Shape& shape, Floats values) {
  return cv::Mat(shape, CV_32F, values.data()).clone();
}

inline Shape ShapeOf(const cv::Mat& blob) { return {blob.size.p, blob.size.p + blob.dims}; }
inline Floats Values(const cv::Mat& blob) { return {blob.begin<float>(), blob.end<float>()}; }

inline testing::Matcher<Floats> Near(const Floats& expected) {
  return testing::Pointwise(testing::FloatNear(1e-4F), expected);
}

inline cv::Mat Picture(const std::string& name) {
  return cv::imread(INFER_FASHION "/pictures/" + name + ".png", cv::IMREAD_GRAYSCALE);
}

/// The message of the cv::Exception that `action` throws.
inline std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const cv::Exception& error) {
    return error.err;
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace dnn_test
