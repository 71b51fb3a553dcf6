#pragma once

// libinfer_vision: reading pictures, and feeding them to a Net.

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

/// Decodes a file to 8-bit BGR, turned upright as its EXIF data says. Where `cv::imread` returns
/// nothing, or fills the rest of a truncated file with grey, this throws. Thread-safe.
INFER_API cv::Mat ReadPicture(const std::filesystem::path& file);

struct PictureFile {
  cv::Mat picture{};

  /// Fit to show to a user, such as that a drawing was only in the alpha channel, and so is lost.
  /// Each names the file.
  std::vector<std::string> warnings{};
};

/// ReadPicture, with warnings.
INFER_API PictureFile ReadPictureFile(const std::filesystem::path& file);

/// Makes pictures a Net's input, for a network whose outputs you read yourself.
///
///     const infer::Preprocessor preprocessor(net, {.mean = {104, 117, 123}});
///     const cv::Mat fitted = preprocessor.Fit(infer::ReadPicture("cat.jpg"));
///     preprocessor.Write({&fitted, 1}, net);
///     net.Forward();
///
/// A picture is grey or BGR, of 8 or 16 bits. An alpha channel is ignored. A Preprocessor is cheap
/// to copy and thread-safe, and keeps no reference to the Net.
class INFER_API Preprocessor {
 public:
  /// For the present shape of the first input. Throws if that is not for pictures, or if the
  /// settings do not fit it.
  explicit Preprocessor(const Net& net, const Preprocessing& settings = {});

  /// Converts, resizes, and crops or pads, all in 8 bits.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// What the result of `Fit` spans, in the pixels of a picture of this size. It maps what a
  /// network finds back onto the picture, and reaches beyond it where Fit adds a border.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// Reshapes the first input for these results of `Fit`, which have one size, and fills it.
  void Write(std::span<const cv::Mat> fitted, Net& net) const;

  /// One line for people: the size, channel order, mean and scale that are applied.
  std::string Describe() const;

 private:
  std::shared_ptr<const vision::Recipe> recipe_;
};

}  // namespace infer
