#pragma once

// libinfer_vision: from pictures to boxes.

#include <memory>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"
#include "infer/picture.hpp"
#include "infer/settings.hpp"

namespace infer {

/// Positions are in the picture's pixels, from the top left corner of its first pixel.
struct Detection {
  int index = 0;
  float score = 0;
  std::string label{};

  /// Cut off at the picture's edges.
  cv::Rect2d box{};

  /// Empty unless the network gives them. RetinaFace's are the eyes, the nose and the mouth's
  /// corners.
  std::vector<cv::Point2d> landmarks{};
};

/// Runs a network that finds objects, and decodes its outputs.
///
///     infer::Detector detector(infer::Net(model, weights),
///                              infer::ReadSettings(model, "ultraface").detector);
///     for (const infer::Detection& face : detector.Detect(infer::ReadPicture("group.jpg"))) ...
///
/// Pictures, threads and errors are as for Classifier, and so are the methods without a comment.
class INFER_API Detector {
 public:
  /// Throws if the network's outputs are not in the options' format.
  explicit Detector(Net net, const DetectorOptions& options = {});

  Detector(Detector&& other) noexcept;
  Detector& operator=(Detector&& other) noexcept;
  ~Detector();

  Detector Clone() const;

  /// What scores at least the threshold, best first.
  std::vector<Detection> Detect(const cv::Mat& picture);
  std::vector<std::vector<Detection>> DetectBatch(std::span<const cv::Mat> pictures);

  cv::Mat Fit(const cv::Mat& picture) const;

  /// `DetectBatch` for what `Fit` returned for pictures of these `sizes`.
  std::vector<std::vector<Detection>> DetectFitted(std::span<const cv::Mat> fitted,
                                                   std::span<const cv::Size> sizes);

  std::string Describe() const;

  /// By class. It may be short if the network does not show how many classes it has.
  const std::vector<std::string>& labels() const;

  const std::vector<std::string>& warnings() const;
  int batch_size() const;
  Net& net();
  const Net& net() const;

 private:
  struct State;

  explicit Detector(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace infer
