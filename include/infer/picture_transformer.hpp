#pragma once

// libinfer_vision: from pictures to pictures.

#include <functional>
#include <memory>
#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"
#include "infer/picture.hpp"
#include "infer/settings.hpp"

namespace infer {

/// Runs a network whose output is a picture, as for upscaling, denoising or finding edges.
///
/// A large picture runs in tiles, so the network's memory does not grow with it. They overlap by as
/// much as the layers need, and so the result is that of one Forward, up to rounding. `warnings`
/// names a layer that makes this impossible, such as a global pooling.
///
/// Pictures, threads and errors are as for Classifier, and so are the methods without a comment.
class INFER_API PictureTransformer {
 public:
  explicit PictureTransformer(Net net, const PictureTransformerOptions& options = {});

  PictureTransformer(PictureTransformer&& other) noexcept;
  PictureTransformer& operator=(PictureTransformer&& other) noexcept;
  ~PictureTransformer();

  PictureTransformer Clone() const;

  /// Returns 8-bit BGR, or grey. `progress` is called before each tile with the part that is done,
  /// from 0 to 1. It may throw, to stop the work.
  cv::Mat Transform(const cv::Mat& picture, const std::function<void(double)>& progress = {});

  std::string Describe() const;
  const std::vector<std::string>& warnings() const;
  Net& net();
  const Net& net() const;

 private:
  struct State;

  explicit PictureTransformer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace infer
