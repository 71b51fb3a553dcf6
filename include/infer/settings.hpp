#pragma once

// The options of the classes that run a network on pictures, and the files that give them. This
// header needs no OpenCV.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/classifier_options.hpp"
#include "infer/export.hpp"
#include "infer/preprocessing.hpp"

namespace infer {

/// What a detector's outputs hold.
enum class BoxFormat {
  kAuto,        ///< Rows as from a DetectionOutput layer, or Faster R-CNN's or R-FCN's regions.
  kYoloV2,      ///< One map, with a softmax over the classes. The anchors are in its cells.
  kYoloV3,      ///< Maps with a sigmoid for each class. The anchors are in the input's pixels.
  kPriors,      ///< Lists of offsets from square prior boxes, and of scores, as UltraFace gives.
  kRetinaFace,  ///< For each level, maps of scores, of offsets, and perhaps of landmarks.
};

struct BoxDecoding {
  /// A grid over the input, with some square boxes in each cell. All lengths are in pixels.
  struct Level {
    int stride = 0;
    std::vector<float> sizes{};
  };

  BoxFormat format = BoxFormat::kAuto;

  /// For YOLO: pairs of width and height. The maps get equal shares, the finest map the first.
  std::vector<float> anchors{};

  /// For YOLO: how far a centre may move, in cells. It is Darknet's `scale_x_y`.
  float scale_x_y = 1;

  /// For kPriors and kRetinaFace, from the finest to the coarsest.
  std::vector<Level> levels{};

  /// For kPriors: the factors for the offsets of the centre, and for those of the size.
  float center_variance = 0.1F;
  float size_variance = 0.2F;

  /// A box is dropped if its intersection over union with a better one of its class exceeds this.
  /// A DetectionOutput layer has its own threshold, and this does not apply.
  float nms_threshold = 0.3F;
};

struct DetectorOptions {
  Preprocessing preprocessing{};
  BoxDecoding decoding{};

  /// The lowest score that counts.
  float threshold = 0.5F;

  /// As in ClassifierOptions. The background's label may be left out, and a file whose name ends
  /// in .prototxt is read as SSD's label map.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};
  std::string encoding{};

  /// The one blob to decode. If empty, the network's outputs.
  std::string blob{};

  /// The most pictures in one Forward. 0 chooses by the input's size.
  int batch_size = 0;
};

struct SegmenterOptions {
  Preprocessing preprocessing{};

  /// For a map of one channel: the lowest value that is class 1. The rest is class 0.
  float threshold = 0.5F;

  /// As in ClassifierOptions.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};
  std::string encoding{};
  std::string blob{};
  int batch_size = 0;
};

struct PictureTransformerOptions {
  /// A picture always runs at its own size, so this must ask for no resize and no letterbox.
  Preprocessing preprocessing{};

  /// How many times as wide and high the result is. The picture is enlarged first by as much as the
  /// network falls short of that. 0 leaves the size to the network.
  float upscale = 0;

  /// A network with one channel in and out changes the brightness, and the picture keeps its
  /// colours. With this, the result is the network's output alone.
  bool grey = false;

  /// A pixel is `output * output_scale + output_offset`. Without a scale, the preprocessing is
  /// undone, or if the output has other channels than the input, the scale is 255.
  std::optional<float> output_scale{};
  float output_offset = 0;

  /// The most pixels along the side of a tile, before the overlap is added. 0 runs each picture
  /// whole. Without a value, it is chosen from the overlap.
  std::optional<int> tile{};

  /// The blob that holds the result. If empty, the network's only output.
  std::string blob{};
};

/// What a settings file and the other files beside a model give to each class.
struct Settings {
  ClassifierOptions classifier{};
  DetectorOptions detector{};
  SegmenterOptions segmenter{};
  PictureTransformerOptions transformer{};
};

/// As ReadSidecars. `preset` takes the place of `preprocess.prototxt`: it is one of PresetNames, or
/// the path of a settings file. If `model` is empty, no files are looked for beside it.
INFER_API Settings ReadSettings(const std::filesystem::path& model, const std::string& preset = {},
                                std::vector<std::filesystem::path>* found = nullptr);

/// The well-known families of models whose settings are built in, such as "mobilenet-ssd".
INFER_API std::vector<std::string> PresetNames();

/// The settings file of one of them. Any other name throws.
INFER_API std::string PresetText(std::string_view name);

}  // namespace infer
