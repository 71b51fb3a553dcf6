#pragma once

// How a picture becomes a network's input. This header needs no OpenCV.

#include <filesystem>
#include <vector>

#include "infer/error.hpp"
#include "infer/export.hpp"

namespace infer {

enum class ChannelOrder { kBgr, kRgb };
enum class Interpolation { kLinear, kCubic, kArea, kNearest };

/// How a picture is fitted to the size of the network's input.
enum class Geometry {
  kFill,       ///< The picture is stretched to the input, or is cropped if `resize` is set.
  kLetterbox,  ///< The picture keeps its aspect ratio, and is centred and padded with grey.
  kOwnSize,    ///< The input is reshaped for each picture.
};

/// The 8-bit picture is resized first. Then each value, from 0 to 255, becomes `(value - mean) *
/// scale`.
///
/// With a training prototxt, a resize, mean or scale that is left empty here is taken from the data
/// layer's `transform_param`.
struct Preprocessing {
  /// The order that the network expects. A network with one channel gets grey.
  ChannelOrder channel_order = ChannelOrder::kBgr;

  /// The size to scale the picture to: `{shorter_side}` or `{height, width}`. With kFill, the
  /// input's size is then cropped from the centre. With kLetterbox, it must be empty.
  std::vector<int> resize{};
  Interpolation interpolation = Interpolation::kLinear;

  /// Each is empty, or has one value for all channels, or has one for each in `channel_order`.
  std::vector<float> mean{};
  std::vector<float> scale{};

  /// An alternative to `mean`: a .npy or binaryproto file in `channel_order`, of any height and
  /// width. Each channel is averaged to one value. But if the data layer also has a `mean_file` and
  /// the sizes agree, the mean is subtracted pixel by pixel, as in training.
  std::filesystem::path mean_file{};

  Geometry geometry = Geometry::kFill;

  /// For kOwnSize: a picture whose longer side would exceed this is scaled down. 0 means no limit.
  int max_side = 0;

  /// For kOwnSize: the right and the bottom are padded with grey, up to a multiple of this.
  int multiple = 1;
};

/// Thrown if the size of one picture does not suit the preprocessing or the network. Other pictures
/// may still work.
class INFER_API PictureSizeError : public Error {
 public:
  using Error::Error;
};

}  // namespace infer
