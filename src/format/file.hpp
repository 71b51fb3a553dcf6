#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "src/core/limits.hpp"

namespace infer::format {

/// The bytes of a file or a pipe, which count towards the memory limit.
class FileContents {
 public:
  /// Throws an Error that names the file and gives the system's reason. A file of more than
  /// `most_bytes` is refused unread, with `advice`.
  explicit FileContents(const std::filesystem::path& file,
                        std::size_t most_bytes = limits::kBinaryFileBytes,
                        std::string_view advice = {});

  std::string_view bytes() const { return {static_cast<const char*>(data_.get()), size_}; }

 private:
  std::shared_ptr<void> data_;
  std::size_t size_ = 0;
};

/// Reads a network's definition, within the limit on the size of a prototxt.
FileContents ReadPrototxt(const std::filesystem::path& file);

}  // namespace infer::format
