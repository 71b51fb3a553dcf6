#pragma once

// Semantic segmentation. Link libinfer_vision.

#include <cstdint>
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

struct Segmentation {
  /// The class of a pixel that the preprocessing has cropped away.
  static constexpr std::uint16_t kUnseen = 0xFFFF;

  /// The class of each pixel, as a CV_16U matrix of the picture's size.
  cv::Mat classes{};

  /// For each class, the fraction of the picture's pixels that it covers, from 0 to 1.
  std::vector<double> shares{};
};

/// Runs a network that gives a score map for each class, or a single map for a mask. The maps are
/// resized to the picture with linear interpolation, and each pixel gets its best class.
///
/// It follows Classifier's rules for pictures, threads and errors. A method without a comment works
/// like Classifier's method of the same name.
class INFER_API Segmenter {
 public:
  explicit Segmenter(Net net, const SegmenterOptions& options = {});

  Segmenter(Segmenter&& other) noexcept;
  Segmenter& operator=(Segmenter&& other) noexcept;
  ~Segmenter();

  Segmenter Clone() const;

  Segmentation Segment(const cv::Mat& picture);
  std::vector<Segmentation> SegmentBatch(std::span<const cv::Mat> pictures);

  cv::Mat Fit(const cv::Mat& picture) const;

  /// Like SegmentBatch, for pictures that Fit has returned. `sizes` are their original sizes.
  std::vector<Segmentation> SegmentFitted(std::span<const cv::Mat> fitted,
                                          std::span<const cv::Size> sizes);

  std::string Describe() const;
  const std::vector<std::string>& labels() const;
  const std::vector<std::string>& warnings() const;
  int batch_size() const;
  Net& net();
  const Net& net() const;

 private:
  struct State;

  explicit Segmenter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace infer
