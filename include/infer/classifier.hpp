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

namespace infer {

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

struct Prediction {
  int index = 0;
  float score = 0;
  std::string label{};
};

/// One picture's share of a blob.
struct Features {
  /// The blob's shape without its first axis, or all of it if that axis does not count pictures.
  Shape shape{};
  std::vector<float> values{};
};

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

  /// The first half of classifying: an 8-bit grey or BGR picture of the input's size. Any threads
  /// may call this while another classifies, so that large photos need not stay in memory.
  cv::Mat Fit(const cv::Mat& picture) const;

  /// The second half: `ClassifyBatch` for what `Fit` returned.
  std::vector<std::vector<Prediction>> ClassifyFitted(std::span<const cv::Mat> fitted, int top = 5);

  /// What `blob` holds for each picture. If it is empty, the blob of the options.
  std::vector<Features> Extract(std::span<const cv::Mat> pictures, std::string_view blob = {});

  /// `Extract` for what `Fit` returned.
  std::vector<Features> ExtractFitted(std::span<const cv::Mat> fitted, std::string_view blob = {});

  /// The part of a picture of this size that `Fit` keeps, in that picture's pixels. It maps what
  /// a network finds back onto the picture. Thread-safe, as Fit is.
  cv::Rect2d FitRegion(cv::Size picture) const;

  /// One line for people: the size, channel order, mean and scale that are applied, and the device.
  std::string Describe() const;

  /// 0 with `features_only`.
  int num_classes() const;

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
