#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "infer/settings.hpp"
#include "src/vision/shared/recipe.hpp"
#include "src/vision/shared/tiling.hpp"

namespace infer::vision {

/// A PictureTransformer without its Net and without OpenCV. A copy serves a clone of the Net.
struct Transformation {
  /// What a picture is enlarged to for the network, and the size of the result.
  struct Sizes {
    Size input;
    Size result;
  };

  /// Throws if the network gives no picture, or works at one size only.
  static Transformation For(Net& net, const PictureTransformerOptions& options);

  /// Throws PictureSizeError if the result would be too large.
  Sizes SizesFor(Size picture) const;

  /// `input` has been enlarged, and has the network's channels. With `keeps_colour`, `result` comes
  /// in as the picture in BGR at the result's size, and only its brightness is replaced.
  void Transform(Net& net, const Raster& input, std::uint8_t* result,
                 const std::function<void(double)>& progress) const;

  int result_channels() const { return keeps_colour ? 3 : static_cast<int>(gain.size()); }

  std::string Describe() const;

  Recipe recipe;
  std::string blob;
  std::array<TileAxis, 2> axes;  // Height and width.
  int step;                      // Between tiles, or 0.
  double enlargement;            // Before the network.
  bool keeps_colour;

  /// For each channel of the output, in the network's order: a pixel is `value * gain + offset`.
  std::vector<float> gain{};
  std::vector<float> offset{};

  std::vector<std::string> warnings{};
};

}  // namespace infer::vision
