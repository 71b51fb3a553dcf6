#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "src/format/file.hpp"
#include "src/os/descriptor.hpp"

namespace infer::format {

/// A file's bytes, which are read only as far as they are asked for. Unlike a mapping, it survives
/// the file being cut short meanwhile. Errors do not name the file, except the constructor's.
class LazyFile {
 public:
  /// A pipe is read whole at once.
  explicit LazyFile(const std::filesystem::path& file);
  LazyFile(const LazyFile&) = delete;
  LazyFile& operator=(const LazyFile&) = delete;

  /// What has not been fetched reads as zeros.
  std::string_view bytes() const { return bytes_; }

  /// Makes a `part` of `bytes()` real.
  void Fetch(std::string_view part);

  /// Writes the real bytes of a `part` to `to`, whether it was fetched or not. Thread-safe.
  void Copy(std::string_view part, void* to) const;

 private:
  std::optional<os::Descriptor> descriptor_;
  std::optional<FileContents> whole_;
  std::shared_ptr<void> image_;
  std::string_view bytes_;
  std::vector<bool> fetched_;  // By page.
};

}  // namespace infer::format
