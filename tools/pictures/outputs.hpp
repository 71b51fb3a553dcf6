#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tools/pictures/picture.hpp"
#include "tools/pictures/report.hpp"
#include "tools/pictures/video_files.hpp"

namespace pictures {

/// The files that a run reads and writes, so that none replaces another.
class FileClaims {
 public:
  void AddInput(const std::filesystem::path& file);

  /// Throws if the file is an input, or has been claimed with another `flag` or `source`.
  void ClaimOutput(const std::filesystem::path& file, const std::string& flag,
                   const std::string& source = {});

 private:
  std::vector<std::filesystem::path> unresolved_;  // Most runs write no file, and never need them.
  std::set<std::filesystem::path> inputs_;
  std::map<std::filesystem::path, std::string> outputs_;  // With what is written there.
};

/// Writes a picture for each picture and a video for each video, where a flag says.
class Outputs {
 public:
  struct Target {
    std::string flag;

    /// The file, if there is `one_file` and this does not name a folder. Otherwise a folder, which
    /// is made, with the sources' subfolders.
    std::filesystem::path path;
    bool one_file;

    /// Whether each value has to be kept. In a folder the files are then PNGs.
    bool lossless = false;
  };

  /// Throws, before it makes anything, if a file's format will not do or its claim fails.
  Outputs(const Target& target, std::span<const Source> sources, FileClaims& claims);

  const std::filesystem::path& FileOf(const Picture& picture) const;

  /// A file appears whole or not at all, and a video at its last frame. A failure becomes the
  /// answer's error, so that the other sources go on.
  void Write(const Picture& picture, const cv::Mat& result, Answer& answer);

 private:
  void WriteFrame(const std::filesystem::path& file, const Frame& frame, const cv::Mat& result);

  std::map<std::string, std::filesystem::path> files_;  // By the source's name.
  std::unique_ptr<VideoDraft> video_;
};

}  // namespace pictures
