#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/common/picture_names.hpp"

namespace pictures {

/// A picture or a video to run, or a folder that gave none.
struct Source {
  std::string name;

  /// Why there is no answer, beginning with the name. Empty if all is well.
  std::string error{};

  /// The class that a list gives it.
  int truth = -1;

  /// Where it lies below the folder that was named. Empty unless that was searched recursively.
  std::string subfolder{};

  bool is_video = false;
};

struct SourceList {
  std::vector<Source> sources{};
  std::vector<std::string> warnings{};
};

using infer::cli::HasPictureExtension;
using infer::cli::HasVideoExtension;

/// Replaces each folder by the pictures directly in it, or if `recursive` anywhere below it, sorted
/// by name. Hidden files and folders are left out, and so are the videos in a folder.
SourceList ListSources(std::span<const std::string> arguments, bool recursive);

/// Whether the command line named just one file, rather than several or a folder.
bool IsOneFile(std::span<const std::string> arguments, std::span<const Source> sources);

}  // namespace pictures
