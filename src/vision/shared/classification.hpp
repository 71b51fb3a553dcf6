#pragma once

#include <span>
#include <string>
#include <vector>

#include "infer/classifier_options.hpp"
#include "infer/predictions.hpp"
#include "src/vision/shared/batch_runner.hpp"
#include "src/vision/shared/labels.hpp"

namespace infer::vision {

/// A Classifier without its Net and without OpenCV. A copy serves a clone of the Net.
struct Classification {
  /// Throws if the network does not take pictures, or is not the classifier that `options` expect.
  static Classification For(Net& net, const ClassifierOptions& options);

  std::vector<std::vector<Prediction>> Classify(Net& net, std::span<const Raster> fitted, int top);
  std::vector<Features> Extract(Net& net, std::span<const Raster> fitted, const std::string& blob);

  std::string Describe() const;

  BatchRunner runner;
  Labels labels;  // None with `features_only`.

  /// The blob with a row of scores for each picture. With `features_only` it has any shape.
  std::string scores;

  /// The loss or Accuracy layer that `scores` was found by, if it was.
  std::string judge;

  bool softmax;
};

}  // namespace infer::vision
