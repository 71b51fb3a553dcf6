#pragma once

// All of preprocessing that needs no OpenCV, so that the Python package, which has none linked in,
// can share it. Decoding and resizing are left to the caller.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/classifier_options.hpp"
#include "infer/net.hpp"

namespace infer::vision {

struct Size {
  int height = 0;
  int width = 0;

  /// Height first, as in a blob's shape and in `resize`.
  std::string Text() const;

  bool operator==(const Size&) const = default;
};

/// Preprocessing, complete and checked for one network's input.
struct Recipe {
  /// Fills what `given` leaves empty from `transform`, a data layer's `transform_param`, and reads
  /// the mean file, if there is one. Throws if the result does not fit `input`.
  static Recipe For(Preprocessing given, const Params& transform, const Blob& input);

  /// What a picture is resized to. Throws if the input's size cannot be cropped out of that.
  Size SizeBeforeCrop(Size picture) const;

  /// The rows above the crop, and the columns to its left.
  Size Margins(Size scaled) const {
    return {(scaled.height - size.height) / 2, (scaled.width - size.width) / 2};
  }

  /// Makes resized and cropped pictures the net's first input, which has a row for each.
  void Write(std::vector<std::span<const std::uint8_t>> pictures, Net& net) const;

  std::string Describe() const;

  Preprocessing settings;  // With one mean and one scale for each channel.
  int channels;
  Size size;

  /// A mean for each pixel of each channel, in place of `settings.mean`. Usually empty.
  std::vector<float> mean_planes{};

  /// The names of the settings that the data layer gave.
  std::vector<std::string_view> inherited{};
};

}  // namespace infer::vision
