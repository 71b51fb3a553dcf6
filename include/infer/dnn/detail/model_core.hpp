#pragma once

// The compiled half of OpenCV's Model classes: all their work but `blobFromImage`. Programs do not
// call it.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "infer/export.hpp"

namespace infer {  // NOLINT(modernize-concat-nested-namespaces): C++11.
namespace dnn_detail {

/// What a Model's method needs of the network.
enum class Needs { kAnyOutputs, kOneOutput, kDetections };

/// The box is in pixels of the frame.
struct Detection {
  int class_id;
  float score;
  int x;
  int y;
  int width;
  int height;
};

/// The settings of a Model, and the steps that depend on them.
struct INFER_API ModelCore {
  /// Starts with the prototxt's input size, and with the layers that no other reads as outputs.
  explicit ModelCore(const NetCore& net);

  /// Throws if the size is not set, or if the outputs are not what is needed.
  void Check(const NetCore& net, Needs needs) const;

  /// Scales `blob` into the first input, and fills the input "im_info" if there is one.
  void SetInputs(NetCore& net, const ArrayView& blob) const;

  /// Those rows of DetectionOutput layers whose score is at least `threshold`.
  std::vector<Detection> Detections(const NetCore& net, const std::vector<ArrayView>& results,
                                    int frame_width, int frame_height, float threshold) const;

  int width = 0;
  int height = 0;

  /// For each channel. If all but the first are 0, as in `cv::Scalar(x)`, the first is for all.
  std::vector<double> scale{1};

  std::vector<std::string> outputs;
};

/// The index of the highest score, and that score, or with `softmax` its probability.
INFER_API std::pair<int, float> BestClass(const ArrayView& scores, bool softmax);

/// For scores of N x classes x H x W, the best class of each pixel of the first picture.
INFER_API std::vector<std::uint8_t> BestClassOfEachPixel(const ArrayView& scores);

}  // namespace dnn_detail
}  // namespace infer
