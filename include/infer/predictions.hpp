#pragma once

// What a Classifier returns. This header needs no OpenCV.

#include <string>
#include <vector>

#include "infer/blob.hpp"

namespace infer {

struct Prediction {
  int index = 0;
  float score = 0;
  std::string label{};
};

/// The part of a blob that belongs to one picture.
struct Features {
  /// The blob's shape without its first axis, or its whole shape if that is not a batch axis.
  Shape shape{};
  std::vector<float> values{};
};

}  // namespace infer
