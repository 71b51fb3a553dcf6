#include "tools/classify/common/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <filesystem>
#include <future>
#include <iostream>
#include <system_error>
#include <utility>

#include "infer/calibrator.hpp"
#include "infer/error.hpp"
#include "infer/io.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"

namespace classify {
namespace {

/// Each holds a whole photo, so this bounds the memory on a machine with many cores.
constexpr int kMostDecoders = 8;

/// Loads the model. If some layers are unsupported but the result does not need them, sets
/// `arguments.net.until` so that they are left out, and says so.
infer::Net LoadWhatIsNeeded(const std::string& program, Arguments& arguments) {
  std::vector<std::string>& until = arguments.net.until;
  try {
    return {arguments.model, arguments.weights, arguments.net};
  } catch (const infer::UnsupportedLayersError& error) {
    const auto can_be_read_again = [](const std::string& file) {
      std::error_code ignored;
      return std::filesystem::is_regular_file(file, ignored);
    };
    if (!until.empty() || !can_be_read_again(arguments.model) ||
        !can_be_read_again(arguments.weights))
      throw;
    if (error.only_losses()) until = error.until();
    if (!arguments.given.blob.empty()) until = {arguments.given.blob};
    if (until.empty()) throw;
  }
  infer::Net net(arguments.model, arguments.weights, arguments.net);
  infer::cli::Say(
      program,
      fmt::format("leaving out unsupported layers that the result does not need (-until {})",
                  fmt::join(until, ",")));
  return net;
}

}  // namespace

Program::Program(std::string name, Arguments arguments)
    : name_(std::move(name)), arguments_(std::move(arguments)) {
  infer::Net net = LoadWhatIsNeeded(name_, arguments_);
  for (const std::string& warning : net.warnings()) Warn(warning);
  std::vector<std::filesystem::path> sidecars;
  options_ = ChooseOptions(arguments_, sidecars);
  labels_file_ = std::exchange(options_.labels_file, {});
  if (!sidecars.empty()) {
    std::vector<std::string> names;
    names.reserve(sidecars.size());
    for (const auto& file : sidecars) names.push_back(file.filename().string());
    infer::cli::Say(name_, fmt::format("using {} from beside the model (-no-sidecars to ignore)",
                                       fmt::join(names, ", ")));
  }
  const std::vector<infer::Device> others = arguments_.gpus.Others(net);
  AddClassifier(std::move(net));
  std::string description = classifier().Describe();
  for (const infer::Device device : others) {
    infer::NetOptions options = arguments_.net;
    options.device = device;
    options.fork = classifier().net().fork();
    infer::Net other(arguments_.model, options);
    other.ShareTrainedLayersWith(classifier().net());
    AddClassifier(std::move(other));
    description += ", " + device.name();
  }
  infer::cli::Say(name_, description);
  cv::setNumThreads(0);  // Whole pictures are decoded side by side instead.
}

void Program::AddClassifier(infer::Net net) {
  try {
    classifiers_.emplace_back(std::move(net), options_);
  } catch (const infer::Error& error) {
    throw infer::Error(fmt::format("cannot {} with {}: {}", name_, arguments_.model, error.what()));
  }
}

std::vector<std::string> Program::ReadLabels() const {
  if (labels_file_.empty()) return {};
  infer::LabelFile file = infer::ReadLabelFile(labels_file_, arguments_.encoding);
  for (const std::string& warning : file.warnings) Warn(warning);
  return std::move(file.labels);
}

std::string Program::LabelMismatch(std::size_t labels, int classes) const {
  return fmt::format("{} has {} labels, but the network has {} classes", labels_file_.string(),
                     labels, classes);
}

void Program::Warn(const std::string& warning) const {
  infer::cli::Say(name_, "warning: " + warning);
}

Report::Format Program::FormatFor(std::span<const Source> sources) const {
  if (arguments_.json) return Report::Format::kJson;
  return IsOneFile(arguments_.pictures, sources) ? Report::Format::kLines
                                                 : Report::Format::kHeadedLines;
}

std::size_t Program::Calibrate(std::span<const Source> sources) {
  const auto protect = [&](const std::filesystem::path& input) {
    infer::cli::RefuseToReplace(input, arguments_.calibrate, "-calibrate");
  };
  protect(arguments_.model);
  protect(arguments_.weights);
  for (const Source& source : sources) protect(source.name);
  // With -calibrate *.jpg, the first picture would be taken for the file to write.
  if (HasPictureExtension(arguments_.calibrate))
    throw infer::Error("-calibrate takes the file to write, not the picture " +
                       arguments_.calibrate);

  infer::Calibrator calibrator(classifier().net());
  const std::size_t failed = ForEach(
      sources, Report::Format::kOnlyErrors,
      [&](infer::Classifier& classifier, const std::vector<cv::Mat>& fitted) {
        for (const cv::Mat& picture : fitted) {
          classifier.ExtractFitted({&picture, 1});
          calibrator.Add(classifier.net());
        }
        return fitted;
      },
      [](const Picture& /*picture*/, const cv::Mat& /*fitted*/) { return Answer(); });
  std::cout << calibrator.Save(arguments_.calibrate, arguments_.max_error).Describe() << '\n';
  return failed;
}

std::vector<cv::Mat> Program::Fitted(std::span<const Picture> pictures) {
  std::vector<cv::Mat> fitted;
  for (const Picture& picture : pictures) {
    if (!picture.fitted.empty()) fitted.push_back(picture.fitted);
  }
  return fitted;
}

void Program::RunBatches(std::span<const Source> sources, Report& report, const RunBatch& run) {
  const auto batch_size = static_cast<std::size_t>(classifier().batch_size());
  const int decoders =
      std::min(classifier().net().threads(), kMostDecoders * static_cast<int>(classifiers_.size()));
  // While batches are in the network, the next is being decoded. A GPU leaves the cores free for as
  // many small batches as they can take.
  const std::size_t ahead =
      classifier().net().device().is_gpu() ? std::max<std::size_t>(decoders / batch_size, 1) : 1;
  std::deque<std::future<std::vector<Picture>>> loading;
  const auto load_ahead = [&] {
    while (loading.size() < ahead && !sources.empty()) {
      const auto batch = sources.first(std::min(batch_size, sources.size()));
      sources = sources.subspan(batch.size());
      loading.push_back(
          std::async(std::launch::async, LoadPictures, batch, std::cref(classifier()), decoders));
    }
  };

  Workers workers(classifiers_, (sources.size() + batch_size - 1) / batch_size);
  load_ahead();
  while (!loading.empty()) {
    report.Flush();
    std::vector<Picture> pictures = loading.front().get();
    loading.pop_front();
    load_ahead();
    workers.Add([&, pictures = std::move(pictures)](infer::Classifier& classifier) {
      return run(classifier, pictures, report);
    });
  }
  workers.Finish();
}

std::size_t Program::ForEachBatch(std::span<const Source> sources, Report::Format format,
                                  const RunBatch& run) {
  Report report(name_, format, sources.size());
  try {
    RunBatches(sources, report, run);
  } catch (const std::exception& error) {
    report.BreakOff(error.what());
    throw;
  }

  if (report.failures() < sources.size()) {
    std::vector<const infer::Net*> nets;
    nets.reserve(classifiers_.size());
    for (const infer::Classifier& each : classifiers_) nets.push_back(&each.net());
    infer::cli::SayWhereItRan(name_, nets, arguments_.net);
  }
  if (report.failures() > 0 && sources.size() > 1) {
    infer::cli::Say(name_,
                    fmt::format("{} of {} pictures failed", report.failures(), sources.size()));
  }
  return report.failures();
}

}  // namespace classify
