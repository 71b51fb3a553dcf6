#pragma once

#include <cstddef>
#include <filesystem>

namespace infer::os {

/// A file or a folder that is open for reading.
class Descriptor {
 public:
  explicit Descriptor(const std::filesystem::path& path);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }

  /// Reads exactly `bytes`, or throws an Error that does not name the file. Thread-safe.
  void ReadAt(std::size_t offset, std::size_t bytes, void* to) const;

  /// Takes an exclusive lock, which holds until it is closed. Returns false if another process has
  /// the lock, and true also where the file system has no locks.
  bool TryLock() const;

 private:
  int number_;
};

}  // namespace infer::os
