#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/nets.hpp"

namespace infer::test {

/// A new folder that is removed at the end of the scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path Write(std::string_view name, std::string_view bytes) const;
  std::string Read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

/// A pipe that nobody reads. Programs that are started meanwhile inherit it.
class ClosedPipe {
 public:
  ClosedPipe();
  ClosedPipe(const ClosedPipe&) = delete;
  ClosedPipe& operator=(const ClosedPipe&) = delete;
  ~ClosedPipe();

  int descriptor() const { return ends_[1]; }
  std::string path() const { return "/dev/fd/" + std::to_string(descriptor()); }

 private:
  int ends_[2] = {};
};

/// A file that the build puts at `path` from the test program's own folder.
std::filesystem::path Built(std::string_view path);

/// Runs a program of the build in `dir`, into the files "out" and "err". Returns its exit status.
int RunProgram(std::string_view name, std::string_view arguments, const TempDir& dir);

// Pieces of binary protobuf.
std::string Varint(std::uint64_t value);
std::string NumberField(int number, std::uint64_t value);
std::string BytesField(int number, std::string_view bytes);

template <class T>
std::string Raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string BlobProto(const Shape& shape, const Floats& values);

/// One layer of a caffemodel. Several, one after another, are a caffemodel too.
std::string StoredLayer(std::string_view name, const std::vector<std::string>& blobs);

inline std::span<const std::byte> Bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

}  // namespace infer::test
