#pragma once

#include <filesystem>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <vector>

#include "infer/classifier.hpp"
#include "tools/common/picture_names.hpp"

namespace classify {

/// A picture to classify, or a folder that gave none.
struct Source {
  std::string name;

  /// Why there is no answer, beginning with the name. Empty if all is well.
  std::string error{};

  /// The class that a list gives it.
  int truth = -1;

  /// Where it lies below the folder that was named. Empty unless that was searched recursively.
  std::string subfolder{};
};

struct PictureList {
  std::vector<Source> sources{};
  std::vector<std::string> warnings{};
};

struct Picture {
  Source source;

  /// From Classifier::Fit. Empty if there is an error.
  cv::Mat fitted{};

  /// Of the whole picture, upright.
  cv::Size size{};

  std::vector<std::string> warnings{};
};

using infer::cli::HasPictureExtension;

/// Replaces each folder by the pictures directly in it, or if `recursive` anywhere below it, sorted
/// by name. Hidden files and folders are left out.
PictureList ListPictures(std::span<const std::string> arguments, bool recursive);

/// Whether the command line named just one file, rather than several or a folder.
bool IsOneFile(std::span<const std::string> arguments, std::span<const Source> sources);

/// Decodes and fits on up to `threads` threads, each of which holds one whole picture at a time.
std::vector<Picture> LoadPictures(std::span<const Source> sources,
                                  const infer::Classifier& classifier, int threads);

}  // namespace classify
