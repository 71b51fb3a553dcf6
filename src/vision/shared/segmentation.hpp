#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "infer/settings.hpp"
#include "src/vision/shared/batch_runner.hpp"
#include "src/vision/shared/labels.hpp"

namespace infer::vision {

/// The class of a pixel that the preprocessing has cropped away.
inline constexpr std::uint16_t kUnseenClass = 0xFFFF;

/// A Segmenter without its Net and without OpenCV. A copy serves a clone of the Net.
struct PixelClassification {
  /// Throws if the network gives no map of scores.
  static PixelClassification For(Net& net, const SegmenterOptions& options);

  /// Writes the class of each pixel of each whole picture to its map, which has its size. Returns
  /// each class's share of each picture.
  std::vector<std::vector<double>> Segment(Net& net, std::span<const Raster> fitted,
                                           std::span<const Size> sizes,
                                           std::span<std::uint16_t* const> maps);

  std::string Describe() const;

  BatchRunner runner;
  Labels labels;
  std::string scores;

  /// Whether there is one channel, which is held against the threshold.
  bool is_mask;
  float threshold;
};

}  // namespace infer::vision
