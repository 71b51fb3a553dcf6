#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/pictures/arguments.hpp"
#include "tools/pictures/model.hpp"
#include "tools/pictures/outputs.hpp"
#include "tools/pictures/report.hpp"

namespace pictures {

/// Pictures for one call of the library.
struct Batch {
  std::span<const cv::Mat> fitted;
  std::span<const cv::Size> sizes;  // Of the whole pictures.

  /// Moves the bar within one picture, from 0 to 1.
  std::function<void(double)> progress;
};

/// A model, loaded as the command line says, and the loop that runs it over pictures.
class Program {
 public:
  /// Is given the settings from the preset or from beside the model, with the flags laid over them.
  using MakeModel = std::function<Model::Any(infer::Net, const infer::Settings&)>;

  /// Says on standard error which files and which preprocessing go with the model.
  Program(std::string name, Arguments arguments, const MakeModel& make);

  /// What the IMAGE arguments name. No output will replace one of them.
  std::vector<Source> ListSources();

  /// As ListSources, for those that come from elsewhere.
  std::vector<Source> Adopt(SourceList list);

  /// Where the pictures of `flag` go. Null if `path` is empty.
  std::unique_ptr<Outputs> PlaceOutputs(const std::string& flag, const std::string& path,
                                        std::span<const Source> sources, bool lossless = false);

  /// Makes ForEach give each Picture its `whole`.
  void KeepWholePictures() { keep_whole_ = true; }

  /// Calls `run` with a Task and each Batch, for a result for each of its pictures. Several such
  /// calls may be under way at once. Then calls `answer` with each picture and its result, in
  /// order. Reports the answers, and the sources that fail. Returns the number of those.
  template <class Task, class Run, class MakeAnswer>
  std::size_t ForEach(std::span<const Source> sources, Report::Format format, Run run,
                      MakeAnswer answer) {
    return ForEachBatch(sources, format, [&](Model& model, const Batch& batch) {
      std::vector<Reply> replies;
      for (auto& result : run(model.As<Task>(), batch)) {
        replies.emplace_back([&answer, result = std::move(result)](const Picture& picture) {
          return answer(picture, result);
        });
      }
      return replies;
    });
  }

  /// Writes the file of -calibrate from those of `sources` that can be read, and prints the report.
  /// Returns the number of the others.
  std::size_t Calibrate(std::span<const Source> sources);

  /// The format for an answer to each of `sources`, which the IMAGE arguments gave.
  Report::Format FormatFor(std::span<const Source> sources) const;

  const Model& model() const { return models_.front(); }
  FileClaims& claims() { return claims_; }

 private:
  using Reply = std::function<Answer(const Picture&)>;
  using RunBatch = std::function<std::vector<Reply>(Model&, const Batch&)>;

  infer::Settings ChooseSettings();

  /// The threads of one Forward wait for each other whenever a decoder takes a core from one of
  /// them. Where memory allows, this makes two models with half the threads each, which lose less.
  void ShareOutTheCores();

  void Warn(const std::string& warning) const;

  /// A Reply for each picture. One whose size the network cannot take gets an error instead.
  static std::vector<Reply> RepliesTo(std::span<Picture> pictures, Model& model, Report& report,
                                      const RunBatch& run);
  std::size_t ForEachBatch(std::span<const Source> sources, Report::Format format,
                           const RunBatch& run);
  void RunBatches(std::span<const Source> sources, Report& report, const RunBatch& run);

  std::string name_;
  Arguments arguments_;
  FileClaims claims_;
  std::vector<Model> models_;  // One for each GPU, or up to two on the CPU.
  bool has_one_size_ = false;
  bool keep_whole_ = false;
};

}  // namespace pictures
