#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "tools/pictures/interruption.hpp"
#include "tools/pictures/video/module.hpp"

namespace pictures {

/// Throws an Error that begins with the file's name. It never opens anything but a file.
std::unique_ptr<VideoDecoder> OpenVideo(const std::filesystem::path& file);

/// Whether a video can be written under this name.
bool HasWritableVideoExtension(const std::filesystem::path& file);

/// A video that appears whole or not at all. Each failure throws an Error that names the file.
class VideoDraft {
 public:
  /// All frames have the size and the channels of `first`, which this does not write.
  VideoDraft(std::filesystem::path file, double frames_per_second, const cv::Mat& first);
  VideoDraft(const VideoDraft&) = delete;
  VideoDraft& operator=(const VideoDraft&) = delete;
  ~VideoDraft();

  void Write(const cv::Mat& frame);
  void Publish();

 private:
  void Discard();

  std::filesystem::path file_;
  std::filesystem::path draft_;
  RemoveIfInterrupted guard_{draft_};
  std::unique_ptr<VideoEncoder> encoder_;
  cv::Size size_;
  std::int64_t frames_ = 0;
};

}  // namespace pictures
