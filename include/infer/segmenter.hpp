#pragma once

// libinfer_vision: from pictures to a class for each pixel.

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

  /// CV_16U, of the picture's size.
  cv::Mat classes{};

  /// For each class, its part of the picture's pixels, from 0 to 1.
  std::vector<double> shares{};
};

/// Runs a network that gives a map of scores for each class, or one map for a mask. The maps are
/// scaled to the picture's size linearly, and the best class of each pixel wins.
///
/// Pictures, threads and errors are as for Classifier, and so are the methods without a comment.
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

  /// `SegmentBatch` for what `Fit` returned for pictures of these `sizes`.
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
