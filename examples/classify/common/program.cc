#include "examples/classify/common/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <future>
#include <utility>

#include "infer/error.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"

namespace classify {
namespace {

/// Each holds a whole photo, so this bounds the memory on a machine with many cores.
constexpr int kMostDecoders = 8;

}  // namespace

Program::Program(std::string name, Arguments arguments)
    : name_(std::move(name)), arguments_(std::move(arguments)), classifier_(Load()) {
  cv::setNumThreads(0);  // Whole pictures are decoded side by side instead.
}

infer::Classifier Program::Load() {
  infer::Net net(arguments_.model, arguments_.weights, arguments_.net);
  std::vector<std::filesystem::path> sidecars;
  options_ = ChooseOptions(arguments_, sidecars);
  if (!sidecars.empty()) {
    std::vector<std::string> names;
    names.reserve(sidecars.size());
    for (const auto& file : sidecars) names.push_back(file.filename().string());
    infer::cli::Say(name_, fmt::format("using {} from beside the model (-no-sidecars to ignore)",
                                       fmt::join(names, ", ")));
  }
  try {
    infer::Classifier classifier(std::move(net), options_);
    infer::cli::Say(name_, classifier.Describe());
    return classifier;
  } catch (const infer::Error& error) {
    throw infer::Error(fmt::format("cannot {} with {}: {}", name_, arguments_.model, error.what()));
  }
}

Report::Format Program::FormatFor(std::span<const Source> sources) const {
  if (arguments_.json) return Report::Format::kJson;
  return IsOneFile(arguments_.pictures, sources) ? Report::Format::kLines
                                                 : Report::Format::kHeadedLines;
}

std::vector<cv::Mat> Program::Fitted(std::span<const Picture> pictures) {
  std::vector<cv::Mat> fitted;
  for (const Picture& picture : pictures) {
    if (!picture.fitted.empty()) fitted.push_back(picture.fitted);
  }
  return fitted;
}

std::size_t Program::ForEachBatch(
    std::span<const Source> sources, Report::Format format,
    const std::function<void(std::span<const Picture>, Report&)>& take) {
  Report report(name_, format, sources.size());
  const int decoders = std::min(classifier_.net().threads(), kMostDecoders);
  std::span<const Source> waiting = sources;
  const auto load_next_batch = [&] {
    const auto batch =
        waiting.first(std::min<std::size_t>(classifier_.batch_size(), waiting.size()));
    waiting = waiting.subspan(batch.size());
    return std::async(std::launch::async, LoadPictures, batch, std::cref(classifier_), decoders);
  };

  // While one batch is in the network, the next is being decoded.
  try {
    for (auto loading = load_next_batch(); loading.valid();) {
      report.Flush();
      const std::vector<Picture> pictures = loading.get();
      if (!waiting.empty()) loading = load_next_batch();
      take(pictures, report);
    }
  } catch (const std::exception& error) {
    report.BreakOff(error.what());
    throw;
  }

  if (report.failures() < sources.size()) {
    infer::cli::SayWhereItRan(name_, classifier_.net(), arguments_.net);
  }
  if (report.failures() > 0 && sources.size() > 1) {
    infer::cli::Say(name_,
                    fmt::format("{} of {} pictures failed", report.failures(), sources.size()));
  }
  return report.failures();
}

}  // namespace classify
