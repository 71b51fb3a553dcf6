#pragma once

// The parts of `cv::dnn` that stay OpenCV's own, under the name `infer::dnn` too. They are listed
// one by one: with a using-directive here, `using namespace infer::dnn` would make Net ambiguous.

#include <opencv2/dnn.hpp>

#include "infer/dnn/detail/convert.hpp"

namespace infer {
namespace dnn {

// NOLINTBEGIN(misc-unused-using-decls)
using cv::dnn::blobFromImage;
using cv::dnn::blobFromImages;
using cv::dnn::imagesFromBlob;
using cv::dnn::NMSBoxes;

using cv::dnn::Dict;
using cv::dnn::DictValue;
using cv::dnn::Layer;
using cv::dnn::LayerParams;
using dnn_detail::MatShape;

using cv::dnn::readNetFromModelOptimizer;
using cv::dnn::readNetFromONNX;

using cv::dnn::Backend;
using cv::dnn::DNN_BACKEND_CUDA;
using cv::dnn::DNN_BACKEND_DEFAULT;
using cv::dnn::DNN_BACKEND_INFERENCE_ENGINE;
using cv::dnn::DNN_BACKEND_OPENCV;
using cv::dnn::DNN_BACKEND_VKCOM;
using cv::dnn::DNN_TARGET_CPU;
using cv::dnn::DNN_TARGET_CUDA;
using cv::dnn::DNN_TARGET_CUDA_FP16;
using cv::dnn::DNN_TARGET_FPGA;
using cv::dnn::DNN_TARGET_MYRIAD;
using cv::dnn::DNN_TARGET_OPENCL;
using cv::dnn::DNN_TARGET_OPENCL_FP16;
using cv::dnn::DNN_TARGET_VULKAN;
using cv::dnn::getAvailableBackends;
using cv::dnn::getAvailableTargets;
using cv::dnn::Target;

#if INFER_OPENCV_VERSION < 500
using cv::dnn::DNN_BACKEND_HALIDE;
using cv::dnn::readNetFromDarknet;
using cv::dnn::readNetFromTensorflow;
using cv::dnn::readNetFromTorch;
#endif

#if INFER_OPENCV_VERSION >= 406
using cv::dnn::DNN_BACKEND_TIMVX;
using cv::dnn::DNN_BACKEND_WEBNN;
using cv::dnn::DNN_TARGET_HDDL;
using cv::dnn::DNN_TARGET_NPU;
using cv::dnn::softNMSBoxes;
using cv::dnn::SoftNMSMethod;
#endif

#if INFER_OPENCV_VERSION >= 411
using cv::dnn::blobFromImagesWithParams;
using cv::dnn::blobFromImageWithParams;
using cv::dnn::DNN_BACKEND_CANN;
using cv::dnn::DNN_PMODE_CROP_CENTER;
using cv::dnn::DNN_PMODE_LETTERBOX;
using cv::dnn::DNN_PMODE_NULL;
using cv::dnn::DNN_TARGET_CPU_FP16;
using cv::dnn::Image2BlobParams;
using cv::dnn::ImagePaddingMode;
using cv::dnn::NMSBoxesBatched;
using cv::dnn::readNetFromTFLite;
#endif
// NOLINTEND(misc-unused-using-decls)

}  // namespace dnn
}  // namespace infer
