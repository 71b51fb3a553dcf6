#pragma once

// All of preprocessing but decoding and resizing, which are OpenCV's.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/net.hpp"
#include "infer/preprocessing.hpp"
#include "src/vision/shared/raster.hpp"

namespace infer::vision {

/// Darknet's, for a letterbox.
inline constexpr std::uint8_t kBorderGrey = 128;

/// Where one picture lies in the network's input.
struct Placement {
  Size picture;

  /// What it is resized to, and the window of that which is the input.
  Size scaled;
  Window input;

  /// From a position in the input's pixels to one in the picture's.
  double PictureX(double x) const { return (x + input.left) * picture.width / scaled.width; }
  double PictureY(double y) const { return (y + input.top) * picture.height / scaled.height; }
};

/// Preprocessing, complete and checked for one network's input.
struct Recipe {
  /// Fills what `given` leaves empty from the data layer's `transform_param`, and reads the mean
  /// file, if there is one. Throws if the result does not fit the first input.
  static Recipe For(const Net& net, Preprocessing given);

  /// Throws PictureSizeError if a picture of this size cannot become an input.
  Placement Place(Size picture) const;

  /// Place for each of `sizes`. Throws unless `fitted` are what pictures of those sizes become.
  std::vector<Placement> PlacementsOf(std::span<const Raster> fitted,
                                      std::span<const Size> sizes) const;

  /// Reshapes the net's first input for pictures that have been placed, and fills it.
  void Write(std::span<const Raster> fitted, Net& net) const;

  std::string Describe() const;

  /// The part of `Describe` about the channels, the mean and the scale.
  std::string DescribeValues() const;

  Preprocessing settings;  // With one mean and one scale for each channel.
  int channels;

  /// The input's, which does not count with Geometry::kOwnSize.
  Size size;

  /// A mean for each pixel of each channel, in place of `settings.mean`. Usually empty.
  std::vector<float> mean_planes{};

  /// The names of the settings that the data layer gave.
  std::vector<std::string_view> inherited{};
};

/// "linear", "cubic" and so on.
std::string_view NameOf(Interpolation interpolation);

}  // namespace infer::vision
