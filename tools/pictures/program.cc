#include "tools/pictures/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <system_error>

#include "infer/calibrator.hpp"
#include "infer/error.hpp"
#include "src/core/precision.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/output.hpp"
#include "tools/pictures/loader.hpp"
#include "tools/pictures/workers.hpp"

namespace pictures {
namespace {

namespace fs = std::filesystem;

/// Bounds the memory for whole photos, on a machine with many cores and in a batch that keeps them.
constexpr int kMostWholePictures = 8;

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

/// The allocator would hand each large photo's memory back to the system, and have it cleared page
/// by page for the next. That takes a third of the time.
void ReuseMemoryOfPhotos() {
#ifdef __GLIBC__
  constexpr int kLargestPhoto = 48 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestPhoto);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestPhoto);
  mallopt(M_TOP_PAD, kLargestPhoto);
#endif
}

}  // namespace

Program::Program(std::string name, Arguments arguments, const MakeModel& make)
    : name_(std::move(name)), arguments_(std::move(arguments)) {
  infer::Net net = LoadWhatIsNeeded(name_, arguments_);
  for (const std::string& warning : net.warnings()) Warn(warning);
  const infer::Settings settings = ChooseSettings();
  const auto add_model = [&](infer::Net on_device) {
    try {
      models_.emplace_back(make(std::move(on_device), settings));
    } catch (const infer::Error& error) {
      throw infer::Error(
          fmt::format("cannot {} with {}: {}", name_, arguments_.model, error.what()));
    }
  };

  const std::vector<infer::Device> others = arguments_.gpus.Others(net);
  add_model(std::move(net));
  has_one_size_ = !model().Is<infer::PictureTransformer>() &&
                  settings.classifier.preprocessing.geometry != infer::Geometry::kOwnSize;
  std::string description = model().Describe();
  for (const infer::Device device : others) {
    infer::NetOptions options = arguments_.net;
    options.device = device;
    options.fork = model().net().fork();
    infer::Net other(arguments_.model, options);
    other.ShareTrainedLayersWith(model().net());
    add_model(std::move(other));
    description += ", " + device.name();
  }
  if (const infer::Precision precision = arguments_.net.precision;
      precision != infer::Precision::kFp32)
    description += fmt::format(", in {}", infer::internal::PrecisionName(precision));
  if (arguments_.uses_preprocessing) infer::cli::Say(name_, description);
  for (const std::string& warning : model().warnings()) Warn(warning);
  cv::setNumThreads(0);  // Whole pictures are decoded side by side instead.
  ReuseMemoryOfPhotos();
}

infer::Settings Program::ChooseSettings() {
  const infer::vision::Overrides& given = arguments_.given;
  std::vector<fs::path> sidecars;
  infer::Settings settings = infer::ReadSettings(arguments_.no_sidecars ? "" : arguments_.model,
                                                 arguments_.preset, &sidecars);
  for (const fs::path& file : sidecars) claims_.AddInput(file);
  for (const fs::path& file : std::initializer_list<fs::path>{
           arguments_.model, arguments_.weights, arguments_.preset, arguments_.net.calibration,
           given.labels_file, given.mean_file})
    claims_.AddInput(file);

  if (!given.labels_file.empty() || !arguments_.uses_labels)
    std::erase(sidecars, settings.classifier.labels_file);
  if (!given.mean.empty() || !given.mean_file.empty())
    std::erase(sidecars, settings.classifier.preprocessing.mean_file);
  for (fs::path& file : sidecars) file = file.filename();
  if (!sidecars.empty()) {
    const std::vector<std::string> names(sidecars.begin(), sidecars.end());
    infer::cli::Say(name_, fmt::format("using {} from beside the model (-no-sidecars to ignore)",
                                       fmt::join(names, ", ")));
  }
  given.ApplyTo(settings);
  return settings;
}

void Program::Warn(const std::string& warning) const {
  infer::cli::Say(name_, "warning: " + warning);
}

std::vector<Source> Program::ListSources() {
  return Adopt(pictures::ListSources(arguments_.sources, arguments_.recursive));
}

std::vector<Source> Program::Adopt(SourceList list) {
  for (const std::string& warning : list.warnings) Warn(warning);
  for (const Source& source : list.sources) claims_.AddInput(source.name);
  return std::move(list.sources);
}

std::unique_ptr<Outputs> Program::PlaceOutputs(const std::string& flag, const std::string& path,
                                               std::span<const Source> sources, bool lossless) {
  if (path.empty()) return nullptr;
  const Outputs::Target target{flag, path, IsOneFile(arguments_.sources, sources), lossless};
  return std::make_unique<Outputs>(target, sources, claims_);
}

Report::Format Program::FormatFor(std::span<const Source> sources) const {
  if (arguments_.json) return Report::Format::kJson;
  return IsOneFile(arguments_.sources, sources) && !sources[0].is_video
             ? Report::Format::kLines
             : Report::Format::kHeadedLines;
}

std::size_t Program::Calibrate(std::span<const Source> sources) {
  const std::string& file = arguments_.calibrate;
  claims_.ClaimOutput(file, "-calibrate");
  // With -calibrate *.jpg, the first picture would be taken for the file to write.
  if (HasPictureExtension(file) || HasVideoExtension(file))
    throw infer::Error("-calibrate takes the file to write, not the picture " + file);

  infer::Calibrator calibrator(model().net());
  const std::size_t failed =
      ForEachBatch(sources, Report::Format::kOnlyErrors, [&](Model& model, const Batch& batch) {
        for (std::size_t i = 0; i < batch.fitted.size(); ++i)
          model.Show(batch.fitted[i], batch.sizes[i], [&] { calibrator.Add(model.net()); });
        return std::vector<Reply>(batch.fitted.size(), [](const Picture&) { return Answer(); });
      });
  std::cout << calibrator.Save(file, arguments_.max_error).Describe() << '\n';
  return failed;
}

std::vector<Program::Reply> Program::RepliesTo(std::span<Picture> pictures, Model& model,
                                               Report& report, const RunBatch& run) {
  std::vector<cv::Mat> fitted;
  std::vector<cv::Size> sizes;
  for (const Picture& picture : pictures) {
    if (!picture.source.error.empty()) continue;
    fitted.push_back(picture.fitted);
    sizes.push_back(picture.size);
  }
  std::vector<Reply> replies(pictures.size(), [](const Picture&) { return Answer(); });
  try {
    std::vector<Reply> found =
        run(model, {fitted, sizes, [&](double part) { report.ShowPart(part); }});
    for (std::size_t i = 0, next = 0; i < pictures.size(); ++i) {
      if (pictures[i].source.error.empty()) replies[i] = std::move(found[next++]);
    }
  } catch (const infer::PictureSizeError& error) {
    if (pictures.size() == 1) {
      pictures[0].source.error = pictures[0].name() + ": " + error.what();
      return replies;
    }
    for (std::size_t i = 0; i < pictures.size(); ++i)
      replies[i] = RepliesTo(pictures.subspan(i, 1), model, report, run)[0];
  }
  return replies;
}

void Program::ShareOutTheCores() {
  constexpr std::int64_t kMostInputValues = 4 << 20;  // Larger batches are spared a second arena.
  infer::Net& net = models_.front().net();
  const std::int64_t values = std::int64_t{net.input_blobs()[0]->count(1)} * model().batch_size();
  if (net.device().is_gpu() || net.threads() % 2 != 0 || !has_one_size_ ||
      values > kMostInputValues || !arguments_.calibrate.empty())
    return;
  net.set_threads(net.threads() / 2);
  models_.push_back(model().Clone());
}

void Program::RunBatches(std::span<const Source> sources, Report& report, const RunBatch& run) {
  const std::size_t batch_size =
      keep_whole_ ? std::min(model().batch_size(), kMostWholePictures) : model().batch_size();
  const int decoders =
      std::min(model().net().threads(), kMostWholePictures * static_cast<int>(models_.size()));
  const std::size_t batches = std::ranges::any_of(sources, &Source::is_video)
                                  ? SIZE_MAX
                                  : (sources.size() + batch_size - 1) / batch_size;
  if (batches > 8) ShareOutTheCores();
  // While one batch is in the network, others are decoded, so that no core waits at a batch's end.
  Loader loader(sources, model(),
                {.batch_size = batch_size,
                 .threads = decoders,
                 .ahead = std::max<std::size_t>(decoders / batch_size, keep_whole_ ? 1 : 2),
                 .keep_whole = keep_whole_});
  Workers workers(models_, batches);
  while (!loader.done()) {
    report.Flush();
    std::vector<Picture> batch = loader.Next();
    if (report.Skips(batch.front())) {
      if (!batch.back().ends_source()) loader.DropVideo();
      continue;
    }
    workers.Add([&, pictures = std::move(batch)](Model& model) mutable -> Workers::Delivery {
      std::vector<Reply> replies = RepliesTo(pictures, model, report, run);
      return [&, pictures, replies = std::move(replies)] {
        for (std::size_t i = 0; i < pictures.size(); ++i) {
          if (!report.Skips(pictures[i])) report.Add(pictures[i], replies[i](pictures[i]));
        }
      };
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
    nets.reserve(models_.size());
    for (const Model& each : models_) nets.push_back(&each.net());
    infer::cli::SayWhereItRan(name_, nets, arguments_.net);
  }
  if (report.failures() > 0 && sources.size() > 1) {
    const bool has_video = std::ranges::any_of(sources, &Source::is_video);
    infer::cli::Say(name_, fmt::format("{} of {} {} failed", report.failures(), sources.size(),
                                       has_video ? "files" : "pictures"));
  }
  return report.failures();
}

}  // namespace pictures
