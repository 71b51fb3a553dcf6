#pragma once

// Image classification. Link libinfer_vision.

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
/// Pictures must be grey or BGR, with 8 or 16 bits for each channel. An alpha channel is ignored.
/// Only one thread may use a Classifier at a time, so give each thread a Clone. A Classifier
/// remains usable after it has thrown an Error.
class INFER_API Classifier {
 public:
  /// Throws if `net` is not such a network, or if the options do not fit it.
  explicit Classifier(Net net, const ClassifierOptions& options = {});

  Classifier(Classifier&& other) noexcept;
  Classifier& operator=(Classifier&& other) noexcept;
  ~Classifier();

  /// Returns a Classifier for another thread. It shares the weights, as `Net::Clone` does.
  Classifier Clone() const;

  /// Returns the `top` best classes, best first, or all classes if there are fewer. Ties go to the
  /// lower index, and NaN scores come last.
  std::vector<Prediction> Classify(const cv::Mat& picture, int top = 5);

  /// Classifies any number of pictures, `batch_size()` of them in each Forward.
  std::vector<std::vector<Prediction>> ClassifyBatch(std::span<const cv::Mat> pictures,
                                                     int top = 5);

  /// Resizes a picture to the network's input, as `Preprocessor::Fit` does, for ClassifyFitted. Any
  /// number of threads may call this while another one classifies, so that large photos need not
  /// stay in memory until their turn.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// Like ClassifyBatch, for pictures that Fit has returned.
  std::vector<std::vector<Prediction>> ClassifyFitted(std::span<const cv::Mat> fitted, int top = 5);

  /// Returns the values of `blob` for each picture. An empty name means `ClassifierOptions::blob`.
  std::vector<Features> Extract(std::span<const cv::Mat> pictures, std::string_view blob = {});

  /// Like Extract, for pictures that Fit has returned.
  std::vector<Features> ExtractFitted(std::span<const cv::Mat> fitted, std::string_view blob = {});

  /// See `Preprocessor::FitRegion`. Like Fit, it is thread-safe.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// A human-readable line with the size, channel order, mean and scale in use, and the device.
  std::string Describe() const;

  /// It is 0 if `ClassifierOptions::features_only` is set.
  int num_classes() const;

  /// The label of each class.
  const std::vector<std::string>& labels() const;

  /// Messages for the user about what was assumed when the labels were read.
  const std::vector<std::string>& warnings() const;

  /// The largest number of pictures in one Forward. It comes from the options, from the input's
  /// size, or from a batch size that is built into the network. It drops to 1 if the first batch
  /// shows that a picture's scores depend on the other pictures in its batch.
  int batch_size() const;

  Net& net();
  const Net& net() const;

 private:
  struct State;

  explicit Classifier(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace infer
