#pragma once

#include <cstdint>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tools/pictures/sources.hpp"

namespace pictures {

/// A picture's place in a video.
struct Frame {
  int video = 0;            // Which of the run, from 0.
  std::int64_t number = 0;  // From 0.
  bool is_last = false;

  /// From the video's header. The count may be an estimate, or 0.
  std::int64_t count = 0;
  double per_second = 0;
};

/// A picture or a frame that has been read, or the error of its source.
struct Picture {
  bool ends_source() const { return !frame || frame->is_last; }

  /// With a frame's number, as in "street.mp4#12".
  std::string name() const {
    return frame ? source.name + "#" + std::to_string(frame->number) : source.name;
  }

  Source source;

  /// From Model::Fit. Empty if there is an error.
  cv::Mat fitted{};

  /// Of the whole picture, upright.
  cv::Size size{};

  /// Empty unless the program draws on it.
  cv::Mat whole{};

  std::optional<Frame> frame{};
  std::vector<std::string> warnings{};
};

}  // namespace pictures
