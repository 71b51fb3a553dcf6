#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "infer/predictions.hpp"
#include "tools/common/output.hpp"

namespace classify {

/// Writes NAME.npy with a row for each picture, and NAME.names.txt with a line for each. Rows go to
/// the disk as they come, since a data set's features need not fit in memory.
class FeatureFile {
 public:
  explicit FeatureFile(const std::filesystem::path& file);

  static std::filesystem::path IndexOf(std::filesystem::path file) {
    return file.replace_extension(".names.txt");
  }

  /// Throws if the shape is not that of the rows before.
  void Add(const std::string& picture, const infer::Features& row);

  /// Makes both files appear, and returns a line for people. Requires a row.
  std::string Publish();

 private:
  std::string Header() const;

  std::filesystem::path array_name_;
  std::filesystem::path index_name_;
  infer::cli::DraftFile array_;
  infer::cli::DraftFile index_;
  infer::Shape row_shape_;
  std::size_t rows_ = 0;
};

}  // namespace classify
