#pragma once

// The options of a Classifier. <infer/classifier.hpp> includes this header, which needs no OpenCV.

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/preprocessing.hpp"

namespace infer {

struct ClassifierOptions {
  Preprocessing preprocessing{};

  /// Give either a label for each class, or a file of labels that ReadLabelFile can read. With
  /// neither, each class is labelled with its number.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};

  /// The blob that holds the scores. By default it is the blob that the last SoftmaxWithLoss or
  /// Accuracy layer reads, or else the network's only output.
  std::string blob{};

  /// The largest number of pictures in one Forward. With 0, it is chosen from the input's size.
  int batch_size = 0;

  /// Set this to extract features from a network that is not a classifier. `blob` may then have any
  /// shape, the labels are not read, and there are no classes. Extract works, and Classify throws.
  bool features_only = false;

  /// Applies a softmax to the scores, unless they already come from a Softmax layer.
  bool softmax = false;

  /// The text encoding of `labels_file`; see ReadLabelFile.
  std::string encoding{};
};

/// Reads options from the *sidecars* of a model, which are these files in its prototxt's folder:
/// `preprocess.prototxt`, `mean.binaryproto` or else `mean.npy`, and `labels.txt` or else
/// `synset_words.txt`. Each is optional. If `found` is not null, the paths of the files that were
/// used are appended to it.
INFER_API ClassifierOptions ReadSidecars(const std::filesystem::path& model,
                                         std::vector<std::filesystem::path>* found = nullptr);

}  // namespace infer
