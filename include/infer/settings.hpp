#pragma once

// The options of Detector, Segmenter and PictureTransformer, and the functions that read options
// from files. This header needs no OpenCV.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/classifier_options.hpp"
#include "infer/export.hpp"
#include "infer/preprocessing.hpp"

namespace infer {

/// The format of a detection network's outputs.
enum class BoxFormat {
  kAuto,        ///< The rows of a DetectionOutput layer, or the regions of Faster R-CNN or R-FCN.
  kYoloV2,      ///< One map, with a softmax over the classes. Anchors are in grid cells.
  kYoloV3,      ///< Maps with a sigmoid for each class. Anchors are in input pixels.
  kPriors,      ///< A list of offsets from square prior boxes and one of scores, as in UltraFace.
  kRetinaFace,  ///< For each level, a map of scores, one of offsets, and optionally landmarks.
};

struct BoxDecoding {
  /// A grid over the input, with a square prior box of each size in each cell. All lengths are in
  /// pixels.
  struct Level {
    int stride = 0;
    std::vector<float> sizes{};
  };

  BoxFormat format = BoxFormat::kAuto;

  /// For YOLO: pairs of width and height. They are divided equally among the output maps, starting
  /// with the map of the highest resolution.
  std::vector<float> anchors{};

  /// For YOLO: Darknet's `scale_x_y`, which is the range of a box's centre, in cells.
  float scale_x_y = 1;

  /// For kPriors and kRetinaFace, in order from the highest resolution to the lowest.
  std::vector<Level> levels{};

  /// For kPriors: the factors that multiply the offsets of a box's centre, and those of its size.
  float center_variance = 0.1F;
  float size_variance = 0.2F;

  /// Non-maximum suppression drops a box if its intersection over union with a better box of the
  /// same class exceeds this. It does not apply to a DetectionOutput layer, which has its own.
  float nms_threshold = 0.3F;
};

struct DetectorOptions {
  Preprocessing preprocessing{};
  BoxDecoding decoding{};

  /// Detections with a lower score are dropped.
  float threshold = 0.5F;

  /// See ClassifierOptions. The label of the background class may be omitted. A file whose name
  /// ends in .prototxt is read as an SSD label map.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};
  std::string encoding{};

  /// A single blob to decode. By default, the network's outputs are decoded.
  std::string blob{};

  /// The largest number of pictures in one Forward. With 0, it is chosen from the input's size.
  int batch_size = 0;
};

struct SegmenterOptions {
  Preprocessing preprocessing{};

  /// For an output with one channel: a pixel is class 1 if its value is at least this, else class
  /// 0.
  float threshold = 0.5F;

  /// As in ClassifierOptions.
  std::vector<std::string> labels{};
  std::filesystem::path labels_file{};
  std::string encoding{};
  std::string blob{};
  int batch_size = 0;
};

struct PictureTransformerOptions {
  /// A picture is always processed at its own size, so this must not ask for a resize or a
  /// letterbox.
  Preprocessing preprocessing{};

  /// The factor by which the result is wider and higher than the picture. If the network enlarges
  /// by less than this, the picture is first enlarged by the remaining factor. With 0, the result
  /// has whatever size the network gives.
  float upscale = 0;

  /// By default, a network with one input channel and one output channel is applied to the
  /// picture's brightness, and the colours are kept. If this is set, the result is the grey output
  /// alone.
  bool grey = false;

  /// Each pixel is `output * output_scale + output_offset`. Without a scale, the preprocessing is
  /// inverted instead; but if the output and the input differ in their number of channels, the
  /// scale is 255.
  std::optional<float> output_scale{};
  float output_offset = 0;

  /// The largest side of a tile in pixels, not counting the overlap. 0 turns tiling off. By
  /// default, the size is chosen from the overlap that the network needs.
  std::optional<int> tile{};

  /// The blob that holds the result. By default, it is the network's only output.
  std::string blob{};
};

/// The options for each class, as read from a settings file and the other files beside a model.
struct Settings {
  ClassifierOptions classifier{};
  DetectorOptions detector{};
  SegmenterOptions segmenter{};
  PictureTransformerOptions transformer{};
};

/// Like ReadSidecars, for all four classes. If `preset` is given, it is used instead of
/// `preprocess.prototxt`; it is one of PresetNames, or the path of a settings file. If `model` is
/// empty, no files beside it are read.
INFER_API Settings ReadSettings(const std::filesystem::path& model, const std::string& preset = {},
                                std::vector<std::filesystem::path>* found = nullptr);

/// The names of the built-in settings for well-known families of models, such as "mobilenet-ssd".
INFER_API std::vector<std::string> PresetNames();

/// The text of a preset's settings file. Throws if `name` is not one of PresetNames.
INFER_API std::string PresetText(std::string_view name);

}  // namespace infer
