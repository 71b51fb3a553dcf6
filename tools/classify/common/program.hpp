#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "infer/classifier.hpp"
#include "tools/classify/common/arguments.hpp"
#include "tools/classify/common/pictures.hpp"
#include "tools/classify/common/report.hpp"
#include "tools/classify/common/workers.hpp"

namespace classify {

/// A model, loaded as the command line says, and the loop that runs it over pictures.
class Program {
 public:
  /// Says on standard error which files and which preprocessing go with the model.
  Program(std::string name, Arguments arguments);

  /// Calls `run` with a classifier and each batch of fitted pictures, for a result for each of
  /// them. Several such calls may be under way at once. Then calls `answer` with each picture and
  /// its result, in order. Reports the answers, and the pictures that cannot be read. Returns the
  /// number of those.
  template <class Run, class MakeAnswer>
  std::size_t ForEach(std::span<const Source> sources, Report::Format format, Run run,
                      MakeAnswer answer) {
    return ForEachBatch(
        sources, format,
        [&](infer::Classifier& classifier, const std::vector<Picture>& pictures, Report& report) {
          return [&, pictures, results = run(classifier, Fitted(pictures))] {
            auto result = results.begin();
            for (const Picture& picture : pictures)
              report.Add(picture, picture.fitted.empty() ? Answer() : answer(picture, *result++));
          };
        });
  }

  /// Writes the file of -calibrate from those of `sources` that can be read, and prints the report.
  /// Returns the number of the others.
  std::size_t Calibrate(std::span<const Source> sources);

  /// The format for an answer to each of `sources`, which the IMAGE arguments gave.
  Report::Format FormatFor(std::span<const Source> sources) const;

  const infer::Classifier& classifier() const { return classifiers_.front(); }

  /// From a flag or from beside the model, or empty. The classifiers are not given it.
  const std::filesystem::path& labels_file() const { return labels_file_; }

  /// Reads that file in the command line's encoding, and says its warnings. Empty without a file.
  std::vector<std::string> ReadLabels() const;

  /// "labels.txt has 20 labels, but the network has 21 classes".
  std::string LabelMismatch(std::size_t labels, int classes) const;

  /// Says it on standard error.
  void Warn(const std::string& warning) const;

 private:
  using RunBatch =
      std::function<Workers::Delivery(infer::Classifier&, const std::vector<Picture>&, Report&)>;

  void AddClassifier(infer::Net net);
  static std::vector<cv::Mat> Fitted(std::span<const Picture> pictures);
  std::size_t ForEachBatch(std::span<const Source> sources, Report::Format format,
                           const RunBatch& run);
  void RunBatches(std::span<const Source> sources, Report& report, const RunBatch& run);

  std::string name_;
  Arguments arguments_;
  infer::ClassifierOptions options_;
  std::filesystem::path labels_file_;
  std::vector<infer::Classifier> classifiers_;  // One for each device.
};

}  // namespace classify
