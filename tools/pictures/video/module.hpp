#pragma once

// What libinfer_video.so offers to the programs, which load it only for a video.

#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <string>

namespace pictures {

class VideoDecoder {
 public:
  virtual ~VideoDecoder() = default;

  /// The next frame, upright and in 8-bit BGR. Empty at the end, and where the file is damaged.
  virtual cv::Mat Read() = 0;

  /// What the header says. The number of frames may be an estimate, or 0.
  virtual std::int64_t frames() const = 0;
  virtual double frames_per_second() const = 0;
};

/// The file is complete once this is destroyed. Failures to write are not reported.
class VideoEncoder {
 public:
  virtual ~VideoEncoder() = default;
  virtual void Write(const cv::Mat& frame) = 0;
};

/// Each returns null if it cannot open the file.
struct VideoModule {
  std::unique_ptr<VideoDecoder> (*decode)(const std::string& file);

  /// `codec` is four letters, such as "MJPG".
  std::unique_ptr<VideoEncoder> (*encode)(const std::string& file, const char* codec,
                                          double frames_per_second, cv::Size size, bool in_colour);
};

}  // namespace pictures

extern "C" __attribute__((visibility("default"))) const pictures::VideoModule* InferVideoModule();
