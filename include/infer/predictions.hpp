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

/// One picture's share of a blob.
struct Features {
  /// The blob's shape without its first axis, or all of it if that axis does not count pictures.
  Shape shape{};
  std::vector<float> values{};
};

}  // namespace infer
