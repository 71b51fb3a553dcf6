#include "tools/pictures/outputs.hpp"

#include <fmt/format.h>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <system_error>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "tools/common/output.hpp"

namespace pictures {
namespace {

namespace fs = std::filesystem;

using infer::cli::LowerExtension;

/// The same for all names of one file, whether or not it exists yet.
fs::path Identity(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(file, error), error);
  return error ? file : resolved;
}

bool CanHold(const fs::path& file, const Source& source, bool lossless) {
  if (source.is_video) return HasWritableVideoExtension(file);
  const std::set<std::string> exact = {".png", ".pgm", ".tif", ".tiff"};
  return lossless ? exact.contains(LowerExtension(file)) : cv::haveImageWriter(file.string());
}

fs::path InFolder(const Outputs::Target& target, const Source& source) {
  fs::path file = target.path / source.subfolder / fs::path(source.name).filename();
  if (target.lossless) return file.replace_extension(".png");
  if (!CanHold(file, source, false)) file += source.is_video ? ".mp4" : ".png";
  return file;
}

void RequireFormat(const Outputs::Target& target, const Source& source) {
  if (CanHold(target.path, source, target.lossless)) return;
  const char* advice = source.is_video   ? "a video in this format; try .mp4, .mkv, .mov or .avi"
                       : target.lossless ? "exact values in this format; try .png"
                                         : "a picture in this format; try .png or .jpg";
  throw infer::Error(fmt::format("{}: cannot write {}", target.path.string(), advice));
}

void MakeFolder(const fs::path& folder) {
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    throw infer::Error(folder.string() + ": cannot make the folder: " + error.message());
}

void WritePicture(cv::Mat picture, const fs::path& file) {
  const std::string format = LowerExtension(file);
  if (picture.channels() == 3 && (format == ".pgm" || format == ".pbm"))
    cv::cvtColor(picture, picture, cv::COLOR_BGR2GRAY);
  if (picture.channels() == 1 && format == ".ppm")
    cv::cvtColor(picture, picture, cv::COLOR_GRAY2BGR);
  std::vector<unsigned char> bytes;
  try {
    if (!cv::imencode(format, picture, bytes)) bytes.clear();
  } catch (const cv::Exception&) {
    bytes.clear();
  }
  if (bytes.empty()) {
    throw infer::Error(fmt::format("{}: cannot encode a picture of {}x{} in this format",
                                   file.string(), picture.cols, picture.rows));
  }
  infer::cli::DraftFile draft(file);
  draft.Write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  draft.Publish();
}

}  // namespace

void FileClaims::AddInput(const fs::path& file) {
  if (!file.empty()) unresolved_.push_back(file);
}

void FileClaims::ClaimOutput(const fs::path& file, const std::string& flag,
                             const std::string& source) {
  for (const fs::path& input : std::exchange(unresolved_, {})) inputs_.insert(Identity(input));
  const fs::path identity = Identity(file);
  if (inputs_.contains(identity)) {
    throw infer::Error(
        fmt::format("{} is an input, and {} would replace it; give another", file.string(), flag));
  }
  const std::string content = source.empty() ? flag : fmt::format("{} for {}", flag, source);
  const std::string& first = outputs_.emplace(identity, content).first->second;
  if (first != content)
    throw infer::Error(fmt::format("{} and {} would both go to {}", first, content, file.string()));
}

Outputs::Outputs(const Target& target, std::span<const Source> sources, FileClaims& claims) {
  const fs::path& path = target.path;
  std::error_code unknown;
  const bool is_folder =
      fs::is_directory(path, unknown) || !path.has_extension() ||
      (!target.one_file && !HasPictureExtension(path) && !HasVideoExtension(path));
  if (!is_folder && !target.one_file)
    throw infer::Error(
        fmt::format("{}: for several files, give {} a folder", path.string(), target.flag));

  for (const Source& source : sources) {
    if (!source.error.empty()) continue;
    if (source.is_video && target.lossless) {
      throw infer::Error(fmt::format("{}: a video's codec would change the values of {}; use -draw",
                                     source.name, target.flag));
    }
    if (!is_folder) RequireFormat(target, source);
    files_[source.name] = is_folder ? InFolder(target, source) : path;
    claims.ClaimOutput(files_[source.name], target.flag, source.name);
  }

  if (!is_folder) return;
  std::set<fs::path> folders = {path};
  for (const auto& [source, file] : files_) folders.insert(file.parent_path());
  for (const fs::path& folder : folders) MakeFolder(folder);
}

const fs::path& Outputs::FileOf(const Picture& picture) const {
  return files_.at(picture.source.name);
}

void Outputs::Write(const Picture& picture, const cv::Mat& result, Answer& answer) {
  try {
    if (picture.frame) {
      WriteFrame(FileOf(picture), *picture.frame, result);
    } else {
      WritePicture(result, FileOf(picture));
    }
  } catch (const infer::Error& error) {
    answer.error = error.what();
  }
}

void Outputs::WriteFrame(const fs::path& file, const Frame& frame, const cv::Mat& result) {
  if (frame.number == 0) {
    video_.reset();  // Discards a video that has failed.
    video_ = std::make_unique<VideoDraft>(file, frame.per_second, result);
  }
  video_->Write(result);
  if (frame.is_last) video_->Publish();
}

}  // namespace pictures
