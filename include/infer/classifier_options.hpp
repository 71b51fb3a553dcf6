#pragma once

// The settings of a Classifier. <infer/classifier.hpp> includes this, which needs no OpenCV.

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/preprocessing.hpp"

namespace infer {

struct ClassifierOptions {
  Preprocessing preprocessing{};

  /// One for each class, or a file of them for ReadLabelFile. Without either, a class's label is
  /// its number.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};

  /// The blob that holds the scores. If empty, what the last SoftmaxWithLoss or Accuracy layer
  /// reads, or else the network's only output.
  std::string blob{};

  /// The most pictures in one Forward. 0 chooses by the input's size.
  int batch_size = 0;

  /// For a network that is not a classifier: `blob` may have any shape, the labels are not read,
  /// and there are no classes. Extract works, and Classify throws.
  bool features_only = false;

  /// Turn the scores into probabilities, unless a Softmax layer has done so.
  bool softmax = false;

  /// Of `labels_file`, as for ReadLabelFile.
  std::string encoding{};
};

/// The options that a prototxt's *sidecars*, the files beside it, give: `preprocess.prototxt`,
/// `mean.binaryproto` or else `mean.npy`, and `labels.txt` or else `synset_words.txt`. Each may be
/// absent. Appends the paths of those that it takes to `found`, unless that is null.
INFER_API ClassifierOptions ReadSidecars(const std::filesystem::path& model,
                                         std::vector<std::filesystem::path>* found = nullptr);

}  // namespace infer
