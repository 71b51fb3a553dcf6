#pragma once

// Object detection. Link libinfer_vision.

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

/// One detected object. Coordinates are in the picture's pixels, with the origin at the top left
/// corner of its first pixel.
struct Detection {
  int index = 0;
  float score = 0;
  std::string label{};

  /// Clipped to the picture.
  cv::Rect2d box{};

  /// Empty unless the network gives landmarks. RetinaFace's are the eyes, the nose and the corners
  /// of the mouth.
  std::vector<cv::Point2d> landmarks{};
};

/// Runs a network that finds objects, and decodes its outputs into boxes.
///
///     infer::Detector detector(infer::Net(model, weights),
///                              infer::ReadSettings(model, "ultraface").detector);
///     for (const infer::Detection& face : detector.Detect(infer::ReadPicture("group.jpg"))) ...
///
/// It follows Classifier's rules for pictures, threads and errors. A method without a comment works
/// like Classifier's method of the same name.
class INFER_API Detector {
 public:
  /// Throws if the network's outputs do not have the format that the options name.
  explicit Detector(Net net, const DetectorOptions& options = {});

  Detector(Detector&& other) noexcept;
  Detector& operator=(Detector&& other) noexcept;
  ~Detector();

  Detector Clone() const;

  /// Returns the detections whose score is at least `DetectorOptions::threshold`, best first.
  std::vector<Detection> Detect(const cv::Mat& picture);
  std::vector<std::vector<Detection>> DetectBatch(std::span<const cv::Mat> pictures);

  cv::Mat Fit(const cv::Mat& picture) const;

  /// Like DetectBatch, for pictures that Fit has returned. `sizes` are their original sizes.
  std::vector<std::vector<Detection>> DetectFitted(std::span<const cv::Mat> fitted,
                                                   std::span<const cv::Size> sizes);

  std::string Describe() const;

  /// The label of each class. The list may be shorter than the number of classes, if that number
  /// cannot be told from the network.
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
