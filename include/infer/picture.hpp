#pragma once

// Reading pictures, and preprocessing them for a Net. Link libinfer_vision.

#include <filesystem>
#include <memory>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"
#include "infer/preprocessing.hpp"

namespace infer {

namespace vision {
struct Recipe;
}  // namespace vision

/// Decodes a file to 8-bit BGR, and applies its EXIF orientation. It throws in the cases where
/// `cv::imread` would return an empty picture, or fill the rest of a truncated one with grey.
/// Thread-safe.
INFER_API cv::Mat ReadPicture(const std::filesystem::path& file);

struct PictureFile {
  cv::Mat picture{};

  /// Messages for the user, such as that the drawing was only in the alpha channel, which is
  /// dropped. Each names the file.
  std::vector<std::string> warnings{};
};

/// Like ReadPicture, and also returns warnings.
INFER_API PictureFile ReadPictureFile(const std::filesystem::path& file);

/// Preprocesses pictures and writes them to a Net's input. Use it for a network whose outputs you
/// read yourself.
///
///     const infer::Preprocessor preprocessor(net, {.mean = {104, 117, 123}});
///     const cv::Mat fitted = preprocessor.Fit(infer::ReadPicture("cat.jpg"));
///     preprocessor.Write({&fitted, 1}, net);
///     net.Forward();
///
/// Pictures must be grey or BGR, with 8 or 16 bits for each channel. An alpha channel is ignored. A
/// Preprocessor is thread-safe and cheap to copy, and keeps no reference to the Net.
class INFER_API Preprocessor {
 public:
  /// Uses the current shape of the Net's first input. Throws if that is not the shape of a batch of
  /// pictures, or if the settings do not suit it.
  explicit Preprocessor(const Net& net, const Preprocessing& settings = {});

  /// Converts the picture's channels, resizes it, and crops or pads it, all in 8 bits.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// The rectangle that the result of Fit covers in an original picture of this size. Use it to map
  /// the network's coordinates back to the picture. It extends beyond the picture if Fit pads.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// Reshapes the Net's first input to hold these results of Fit, which must all have the same
  /// size, and fills it.
  void Write(std::span<const cv::Mat> fitted, Net& net) const;

  /// A human-readable line with the size, channel order, mean and scale in use.
  std::string Describe() const;

 private:
  std::shared_ptr<const vision::Recipe> recipe_;
};

}  // namespace infer
