#pragma once

// How a picture becomes a network's input. This header needs no OpenCV.

#include <filesystem>
#include <vector>

#include "infer/error.hpp"
#include "infer/export.hpp"

namespace infer {

enum class ChannelOrder { kBgr, kRgb };
enum class Interpolation { kLinear, kCubic, kArea, kNearest };

enum class Geometry {
  kFill,       ///< The picture covers the input: it is stretched, or with `resize` cropped.
  kLetterbox,  ///< It keeps its proportions, and lies in the middle of the input, on grey.
  kOwnSize,    ///< The input is reshaped for each picture.
};

/// The 8-bit picture is resized first. Then each value, from 0 to 255, becomes
/// `(value - mean) * scale`.
///
/// With a training prototxt, the data layer's `transform_param` gives whichever of the resize, the
/// mean and the scale is left empty here.
struct Preprocessing {
  /// The order that the network expects. A network with one channel gets grey.
  ChannelOrder channel_order = ChannelOrder::kBgr;

  /// `{shorter_side}` or `{height, width}` to scale the picture to. For kFill, the input's size is
  /// then cropped out of the centre. kLetterbox takes none.
  std::vector<int> resize{};
  Interpolation interpolation = Interpolation::kLinear;

  /// No value, one for all channels, or one for each in `channel_order`.
  std::vector<float> mean{};
  std::vector<float> scale{};

  /// Instead of `mean`: a .npy or binaryproto file, in `channel_order` and of any height and
  /// width. Each of its channels is averaged to one value, unless the data layer has a
  /// `mean_file` too and the sizes agree: then each pixel has its own mean, as in training.
  std::filesystem::path mean_file{};

  Geometry geometry = Geometry::kFill;

  /// For kOwnSize: a picture whose longer side would exceed this is scaled down. 0 is no limit.
  int max_side = 0;

  /// For kOwnSize: grey is added at the right and the bottom, up to a multiple of this.
  int multiple = 1;
};

/// The size of one picture does not suit the preprocessing or the network. Others may still run.
class INFER_API PictureSizeError : public Error {
 public:
  using Error::Error;
};

}  // namespace infer
