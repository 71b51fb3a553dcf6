#include "tools/pictures/video_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "infer/error.hpp"
#include "src/os/library.hpp"
#include "tools/common/picture_names.hpp"

namespace pictures {
namespace {

namespace fs = std::filesystem;

const VideoModule& ModuleFor(const fs::path& file) {
  static const infer::os::Library library(infer::os::FindModule("libinfer_video.so"));
  if (library.failure().empty()) {
    if (const auto entry = library.Find<decltype(InferVideoModule)>("InferVideoModule"))
      return *entry();
  }
  throw infer::Error(
      fmt::format("{}: a video needs libinfer_video.so, which is built with OpenCV's videoio: {}",
                  file.string(), library.failure()));
}

/// Null for a container that is not written.
const char* CodecFor(const fs::path& file) {
  const std::string extension = infer::cli::LowerExtension(file);
  if (extension == ".mp4" || extension == ".mov" || extension == ".mkv") return "avc1";
  return extension == ".avi" ? "MJPG" : nullptr;
}

[[noreturn]] void FailWithErrno(const fs::path& file, const char* action) {
  throw infer::Error(fmt::format("{}: cannot {}: {}", file.string(), action,
                                 std::generic_category().message(errno)));
}

}  // namespace

std::unique_ptr<VideoDecoder> OpenVideo(const fs::path& file) {
  if (access(file.c_str(), R_OK) != 0) FailWithErrno(file, "open");
  // FFmpeg would take the start of a relative name such as "rtp:a.mp4" for a protocol.
  std::unique_ptr<VideoDecoder> decoder = ModuleFor(file).decode(fs::absolute(file));
  if (decoder == nullptr)
    throw infer::Error(file.string() + ": not a video that FFmpeg can read, or a damaged one");
  return decoder;
}

bool HasWritableVideoExtension(const fs::path& file) { return CodecFor(file) != nullptr; }

VideoDraft::VideoDraft(fs::path file, double frames_per_second, const cv::Mat& first)
    : file_(std::move(file)),
      // FFmpeg chooses the container by the extension.
      draft_(fs::absolute(file_).replace_filename(
          fmt::format(".draft-{}{}", getpid(), file_.extension().string()))),
      size_(first.size()) {
  const VideoModule& module = ModuleFor(file_);
  if (!std::ofstream(draft_)) FailWithErrno(file_, "write");
  const char* codec = CodecFor(file_);
  encoder_ = module.encode(draft_, codec, frames_per_second, size_, first.channels() == 3);
  if (encoder_ != nullptr) return;
  Discard();
  throw infer::Error(fmt::format(
      "{}: FFmpeg cannot encode {}x{} as {}; a name that ends in .avi takes Motion JPEG",
      file_.string(), size_.width, size_.height, codec));
}

VideoDraft::~VideoDraft() { Discard(); }

void VideoDraft::Write(const cv::Mat& frame) {
  if (frame.size() != size_)
    throw infer::Error(fmt::format("{}: the size changes at frame {}", file_.string(), frames_));
  encoder_->Write(frame);
  ++frames_;
}

void VideoDraft::Publish() {
  encoder_.reset();
  // The encoder does not report a full disk. It writes the number of frames last.
  const std::unique_ptr<VideoDecoder> written = ModuleFor(file_).decode(draft_);
  if (written == nullptr || written->frames() == 0 || written->frames() < frames_ - 1)
    throw infer::Error(file_.string() + ": cannot write the whole video; is the disk full?");
  if (rename(draft_.c_str(), file_.c_str()) != 0) FailWithErrno(file_, "write");
}

void VideoDraft::Discard() {
  encoder_.reset();
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

}  // namespace pictures
