#pragma once

// Between OpenCV's arrays and errors, and those of the compiled half.

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/dnn.hpp>
#include <string>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "infer/error.hpp"

/// 406 for OpenCV 4.6.
#define INFER_OPENCV_VERSION (CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR)

namespace infer {
namespace dnn_detail {

#if INFER_OPENCV_VERSION < 500
using cv::dnn::MatShape;
#else
using cv::MatShape;
#endif

[[noreturn]] inline void Refuse(const std::string& message) {
  cv::error(cv::Error::StsError, message, "infer::dnn", __FILE__, __LINE__);
}

/// Calls `action`, and turns an infer::Error into a cv::Exception.
template <class Action>
auto AsOpenCv(const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const Error& error) {
    Refuse(error.what());
  }
}

/// The same values as dense floats, without a copy if they are that already.
inline cv::Mat DenseFloats(const cv::Mat& blob) {
  if (blob.empty()) Refuse("the blob is empty");
  if (blob.channels() != 1) {
    Refuse("a blob is a Mat of one channel, but this has " + std::to_string(blob.channels()) +
           "; make one from a picture with blobFromImage");
  }
  if (blob.type() == CV_32F && blob.isContinuous()) return blob;
  cv::Mat floats;
  blob.convertTo(floats, CV_32F);
  return floats;
}

inline ArrayView ViewOf(const cv::Mat& dense_floats) {
  Shape shape(static_cast<std::size_t>(dense_floats.dims));
  for (int i = 0; i < dense_floats.dims; ++i)
    shape[static_cast<std::size_t>(i)] = dense_floats.size[i];
  return {shape, dense_floats.ptr<float>()};
}

/// A Mat over memory that it does not own. OpenCV 4 gives it at least two axes.
inline cv::Mat Wrap(const Shape& shape, const float* values) {
  return {shape.empty() ? Shape{1} : shape, CV_32F, const_cast<float*>(values)};
}

inline cv::Mat CopyToMat(const Shape& shape, const float* values) {
  return Wrap(shape, values).clone();
}

inline std::vector<cv::Mat> CopyToMats(const std::vector<Array>& arrays) {
  std::vector<cv::Mat> mats;
  mats.reserve(arrays.size());
  for (const Array& array : arrays) mats.push_back(CopyToMat(array.shape, array.values.data()));
  return mats;
}

/// A list of Mats or UMats gets all of `mats`, and a single one the first.
inline void Deliver(const std::vector<cv::Mat>& mats, cv::OutputArrayOfArrays out) {
  if (out.isMatVector()) {
    *static_cast<std::vector<cv::Mat>*>(out.getObj()) = mats;
  } else if (out.isUMatVector()) {
    std::vector<cv::UMat> copies(mats.size());
    for (std::size_t i = 0; i < mats.size(); ++i) mats[i].copyTo(copies[i]);
    *static_cast<std::vector<cv::UMat>*>(out.getObj()) = copies;
  } else {
    out.assign(mats.at(0));
  }
}

/// From one kind of list of ints to another, such as from MatShape to Shape.
template <class To, class From>
std::vector<To> ConvertShapes(const std::vector<From>& shapes) {
  std::vector<To> converted;
  converted.reserve(shapes.size());
  for (const From& shape : shapes) converted.emplace_back(shape.begin(), shape.end());
  return converted;
}

}  // namespace dnn_detail
}  // namespace infer
