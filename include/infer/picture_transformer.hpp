#pragma once

// Image-to-image networks. Link libinfer_vision.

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

/// Runs a network whose output is a picture, such as one for upscaling, denoising or edge
/// detection.
///
/// A large picture is processed in tiles, so that the network's memory does not grow with its size.
/// The tiles overlap by as much as the layers need, so the result equals that of a single Forward,
/// up to rounding. If a layer makes this impossible, as a global pooling does, `warnings` names it.
///
/// It follows Classifier's rules for pictures, threads and errors. A method without a comment works
/// like Classifier's method of the same name.
class INFER_API PictureTransformer {
 public:
  explicit PictureTransformer(Net net, const PictureTransformerOptions& options = {});

  PictureTransformer(PictureTransformer&& other) noexcept;
  PictureTransformer& operator=(PictureTransformer&& other) noexcept;
  ~PictureTransformer();

  PictureTransformer Clone() const;

  /// Returns an 8-bit BGR or grey picture. `progress` is called before each tile with the fraction
  /// that is done, from 0 to 1. It may throw to cancel the work.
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
