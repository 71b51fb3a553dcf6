#pragma once

// Reading a whole file. It is all in this header, since libraries beside libinfer use it too.

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "infer/error.hpp"

namespace infer::os {

struct FileCloser {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

using File = std::unique_ptr<std::FILE, FileCloser>;

/// Throws "cannot `action`: ", followed by what errno stands for.
[[noreturn]] inline void FailWithErrno(const std::string& action) {
  throw Error("cannot " + action + ": " + std::generic_category().message(errno));
}

/// Reads a file or a pipe to its end, and returns its size. `grow(kept, room)` returns a buffer of
/// `room` bytes that starts with the `kept` bytes read so far. A file of more than `most_bytes` is
/// refused unread, with `advice`. Errors do not name the file.
template <class Grow>
std::size_t ReadFileInto(const std::filesystem::path& file, std::size_t most_bytes,
                         std::string_view advice, const Grow& grow) {
  const File stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) FailWithErrno("open");
  std::error_code no_size;
  const std::uintmax_t file_size = std::filesystem::file_size(file, no_size);
  std::size_t size = 0;
  for (std::size_t expected = no_size ? 0 : file_size; expected <= most_bytes; expected = size) {
    // At least one byte more than expected, so that a read can meet the end.
    const std::size_t room =
        std::min(std::max({expected, 2 * size, std::size_t{4096}}), most_bytes) + 1;
    char* buffer = grow(size, room);
    size += std::fread(buffer + size, 1, room - size, stream.get());
    if (std::ferror(stream.get()) != 0) FailWithErrno("read");
    if (size < room) return size;
  }
  throw Error("the file exceeds the limit of " + std::to_string(most_bytes >> 20) + " MiB" +
              std::string(advice));
}

/// The same, into a string.
inline std::string ReadFile(const std::filesystem::path& file, std::size_t most_bytes,
                            std::string_view advice = {}) {
  std::string bytes;
  bytes.resize(ReadFileInto(file, most_bytes, advice, [&](std::size_t /*kept*/, std::size_t room) {
    bytes.resize(room);
    return bytes.data();
  }));
  return bytes;
}

}  // namespace infer::os
