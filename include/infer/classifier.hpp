#pragma once

// libinfer_vision: from pictures to classes.

#include <filesystem>
#include <memory>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/classifier_options.hpp"
#include "infer/export.hpp"
#include "infer/net.hpp"
#include "infer/picture.hpp"
#include "infer/predictions.hpp"

namespace infer {

/// Runs a network that takes one picture of 1 or 3 channels and gives a score for each class.
///
///     infer::Classifier classifier(infer::Net(model, weights), infer::ReadSidecars(model));
///     std::string best = classifier.Classify(infer::ReadPicture("cat.jpg"))[0].label;
///
/// A picture is grey or BGR, of 8 or 16 bits. An alpha channel is ignored. One thread uses a
/// Classifier at a time: give each thread a Clone. After an Error it is still usable.
class INFER_API Classifier {
 public:
  /// Throws if `net` is not such a network, or if the options do not fit it.
  explicit Classifier(Net net, const ClassifierOptions& options = {});

  Classifier(Classifier&& other) noexcept;
  Classifier& operator=(Classifier&& other) noexcept;
  ~Classifier();

  /// Shares the weights, as `Net::Clone` does.
  Classifier Clone() const;

  /// The `top` best classes, or all if there are fewer, best first. Of equal scores the lower index
  /// comes first, and NaN comes last.
  std::vector<Prediction> Classify(const cv::Mat& picture, int top = 5);

  /// `Classify` for any number of pictures, run `batch_size()` at a time.
  std::vector<std::vector<Prediction>> ClassifyBatch(std::span<const cv::Mat> pictures,
                                                     int top = 5);

  /// The first half of classifying: `Preprocessor::Fit`. Any threads may call this while another
  /// classifies, so that large photos need not stay in memory.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// The second half: `ClassifyBatch` for what `Fit` returned.
  std::vector<std::vector<Prediction>> ClassifyFitted(std::span<const cv::Mat> fitted, int top = 5);

  /// What `blob` holds for each picture. If it is empty, the blob of the options.
  std::vector<Features> Extract(std::span<const cv::Mat> pictures, std::string_view blob = {});

  /// `Extract` for what `Fit` returned.
  std::vector<Features> ExtractFitted(std::span<const cv::Mat> fitted, std::string_view blob = {});

  /// As `Preprocessor::FitRegion`. Thread-safe, as Fit is.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// One line for people: the size, channel order, mean and scale that are applied, and the device.
  std::string Describe() const;

  /// 0 with `features_only`.
  int num_classes() const;

  /// One for each class.
  const std::vector<std::string>& labels() const;

  /// For people: what was assumed in reading the labels.
  const std::vector<std::string>& warnings() const;

  /// The most pictures in one Forward: as asked for, chosen, or built into the network. Falls to
  /// 1 if the first batch shows that a picture's scores depend on the other pictures.
  int batch_size() const;

  Net& net();
  const Net& net() const;

 private:
  struct State;

  explicit Classifier(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace infer
