#include "tools/pictures/video/module.hpp"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/videoio.hpp>

namespace pictures {
namespace {

// Only FFmpeg is asked: OpenCV's other readers would take a name for a pipeline or for a pattern.

class Decoder final : public VideoDecoder {
 public:
  static std::unique_ptr<VideoDecoder> Open(const std::string& file) {
    auto decoder = std::make_unique<Decoder>();
    if (!decoder->capture_.open(file, cv::CAP_FFMPEG)) return nullptr;
    decoder->capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 1);
    return decoder;
  }

  cv::Mat Read() override {
    cv::Mat frame;
    capture_.read(frame);
    return frame;
  }

  std::int64_t frames() const override {
    const double count = capture_.get(cv::CAP_PROP_FRAME_COUNT);
    return count > 0 && count < 1e12 ? static_cast<std::int64_t>(count) : 0;
  }

  double frames_per_second() const override { return capture_.get(cv::CAP_PROP_FPS); }

 private:
  cv::VideoCapture capture_;
};

class Encoder final : public VideoEncoder {
 public:
  static std::unique_ptr<VideoEncoder> Open(const std::string& file, const char* codec,
                                            double frames_per_second, cv::Size size,
                                            bool in_colour) {
    auto encoder = std::make_unique<Encoder>();
    const int code = cv::VideoWriter::fourcc(codec[0], codec[1], codec[2], codec[3]);
    if (!encoder->writer_.open(file, cv::CAP_FFMPEG, code, frames_per_second, size, in_colour))
      return nullptr;
    return encoder;
  }

  void Write(const cv::Mat& frame) override { writer_.write(frame); }

 private:
  cv::VideoWriter writer_;
};

}  // namespace
}  // namespace pictures

const pictures::VideoModule* InferVideoModule() {
  static constexpr pictures::VideoModule kModule{pictures::Decoder::Open, pictures::Encoder::Open};
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_ERROR);
  return &kModule;
}
