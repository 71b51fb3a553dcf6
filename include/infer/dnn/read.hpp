#pragma once

// From files, or their contents, to a Net.

#include <cstddef>
#include <memory>
#include <opencv2/dnn.hpp>
#include <vector>

#include "infer/dnn/net.hpp"

namespace infer {
namespace dnn_detail {

inline dnn::Net ReadCaffe(const Source& prototxt, const Source& caffemodel) {
  return dnn::Net(AsOpenCv([&] { return std::make_shared<CaffeNet>(prototxt, caffemodel); }));
}

}  // namespace dnn_detail

namespace dnn {

inline Net readNetFromCaffe(const cv::String& prototxt,
                            const cv::String& caffeModel = cv::String()) {
  return dnn_detail::ReadCaffe({prototxt, nullptr, 0}, {caffeModel, nullptr, 0});
}

/// The buffers are not needed afterwards.
inline Net readNetFromCaffe(const char* bufferProto, std::size_t lenProto,
                            const char* bufferModel = nullptr, std::size_t lenModel = 0) {
  return dnn_detail::ReadCaffe({"", bufferProto, bufferProto != nullptr ? lenProto : 0},
                               {"", bufferModel, lenModel});
}

inline Net readNetFromCaffe(const std::vector<unsigned char>& bufferProto,
                            const std::vector<unsigned char>& bufferModel = {}) {
  return readNetFromCaffe(reinterpret_cast<const char*>(bufferProto.data()), bufferProto.size(),
                          reinterpret_cast<const char*>(bufferModel.data()), bufferModel.size());
}

/// Takes Caffe's two files in either order. A model of any other kind goes on to OpenCV.
inline Net readNet(const cv::String& model, const cv::String& config = "",
                   const cv::String& framework = "") {
  const dnn_detail::Prototxt prototxt = dnn_detail::FindPrototxt(model, config, framework);
  if (prototxt == dnn_detail::Prototxt::kNeither) return cv::dnn::readNet(model, config, framework);
  return prototxt == dnn_detail::Prototxt::kModel ? readNetFromCaffe(model, config)
                                                  : readNetFromCaffe(config, model);
}

/// For the framework "caffe", the model is the weights and the configuration is the prototxt.
inline Net readNet(const cv::String& framework, const std::vector<unsigned char>& bufferModel,
                   const std::vector<unsigned char>& bufferConfig = {}) {
  if (dnn_detail::FindPrototxt("", "", framework) == dnn_detail::Prototxt::kNeither)
    return cv::dnn::readNet(framework, bufferModel, bufferConfig);
  return readNetFromCaffe(bufferConfig, bufferModel);
}

}  // namespace dnn
}  // namespace infer
