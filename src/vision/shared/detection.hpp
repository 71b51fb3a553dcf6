#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "infer/settings.hpp"
#include "src/vision/shared/box_decoder.hpp"
#include "src/vision/shared/labels.hpp"

namespace infer::vision {

/// A Detection, without OpenCV's types.
struct Object {
  int index;
  float score;
  std::string label;
  std::array<double, 4> box;  // Left, top, right and bottom.
  std::vector<std::array<double, 2>> landmarks;
};

/// A Detector without its Net and without OpenCV. A copy serves a clone of the Net.
struct ObjectDetection {
  /// Throws if the network's outputs are not in the options' format.
  static ObjectDetection For(Net& net, const DetectorOptions& options);

  /// What each picture shows, best first. `sizes` are those of the whole pictures.
  std::vector<std::vector<Object>> Detect(Net& net, std::span<const Raster> fitted,
                                          std::span<const Size> sizes);

  std::string Describe() const;

  BatchRunner runner;
  Labels labels;
  DecoderPointer decoder;
  float threshold;
  float nms_threshold;

  /// Whether the second input takes the picture's height, width and ResizeFactor.
  bool takes_picture_size;
};

}  // namespace infer::vision
