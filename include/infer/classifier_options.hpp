#pragma once

// The settings of a Classifier. <infer/classifier.hpp> includes this, which needs no OpenCV.

#include <filesystem>
#include <string>
#include <vector>

#include "infer/export.hpp"

namespace infer {

enum class ChannelOrder { kBgr, kRgb };
enum class Interpolation { kLinear, kCubic, kArea };

/// How a picture becomes a network's input. The 8-bit picture is resized first. Then each value,
/// from 0 to 255, becomes `(value - mean) * scale`.
///
/// With a training prototxt, the data layer's `transform_param` gives whichever of the resize, the
/// mean and the scale is left empty here.
struct Preprocessing {
  /// The order that the network expects. A network with one channel gets grey.
  ChannelOrder channel_order = ChannelOrder::kBgr;

  /// `{shorter_side}` or `{height, width}`: scale to that, then crop the input's size out of the
  /// centre. If empty, the whole picture is stretched to the input's size.
  std::vector<int> resize{};
  Interpolation interpolation = Interpolation::kLinear;

  /// No value, one for all channels, or one for each in `channel_order`.
  std::vector<float> mean{};
  std::vector<float> scale{};

  /// Instead of `mean`: a .npy or binaryproto file, in `channel_order` and of any height and
  /// width. Each of its channels is averaged to one value, unless the data layer has a
  /// `mean_file` too and the sizes agree: then each pixel has its own mean, as in training.
  std::filesystem::path mean_file{};
};

struct ClassifierOptions {
  Preprocessing preprocessing{};

  /// One for each class, or a file of them for ReadLabels. Without either, a class's label is its
  /// number.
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
};

/// The options that a prototxt's *sidecars*, the files beside it, give: `preprocess.prototxt`,
/// `mean.binaryproto` or else `mean.npy`, and `labels.txt` or else `synset_words.txt`. Each may be
/// absent. Appends the paths of those that it takes to `found`, unless that is null.
INFER_API ClassifierOptions ReadSidecars(const std::filesystem::path& model,
                                         std::vector<std::filesystem::path>* found = nullptr);

}  // namespace infer
