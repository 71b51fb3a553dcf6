#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace infer::vision {

/// The names of a network's classes.
struct Labels {
  /// Where an options struct says that they come from.
  struct Source {
    const std::vector<std::string>& labels;
    const std::filesystem::path& file;
    const std::string& encoding;
  };

  template <class Options>
  static Source SourceIn(const Options& options) {
    return {options.labels, options.labels_file, options.encoding};
  }

  /// Throws unless there is one label for each class, or none. If the network has a `background`
  /// class, its label may be left out.
  static Labels Read(const Source& source, int classes, int background = -1);

  /// As Read, but also takes SSD's label map, and a count of 0 `classes` for an unknown one.
  static Labels ReadForDetector(const Source& source, int classes, int background);

  /// A class without a name shows as its number.
  std::string operator[](int index) const;

  std::vector<std::string> names{};
  std::vector<std::string> warnings{};
};

}  // namespace infer::vision
