#include "src/format/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "src/core/allocate.hpp"
#include "src/core/errors.hpp"

namespace infer::format {
namespace {

struct Closer {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

[[noreturn]] void FailWithErrno(std::string_view action) {
  throw Error(fmt::format("cannot {}: {}", action, std::generic_category().message(errno)));
}

}  // namespace

FileContents::FileContents(const std::filesystem::path& file, std::size_t most_bytes,
                           std::string_view advice) {
  internal::At(file.string(), [&] {
    const std::unique_ptr<std::FILE, Closer> stream(std::fopen(file.c_str(), "rbe"));
    if (!stream) FailWithErrno("open");
    std::error_code no_size;
    const std::uintmax_t size = std::filesystem::file_size(file, no_size);
    for (std::size_t expected = no_size ? 0 : size; expected <= most_bytes; expected = size_) {
      // At least one byte more than expected, so that a read can meet the end.
      const std::size_t room =
          std::min(std::max({expected, 2 * size_, std::size_t{4096}}), most_bytes) + 1;
      auto larger = internal::AllocateZeroed(room);
      if (size_ > 0) std::memcpy(larger.get(), data_.get(), size_);
      data_ = std::move(larger);
      size_ += std::fread(static_cast<char*>(data_.get()) + size_, 1, room - size_, stream.get());
      if (std::ferror(stream.get()) != 0) FailWithErrno("read");
      if (size_ < room) return;
    }
    throw Error(fmt::format("the file exceeds the limit of {} MiB{}", most_bytes >> 20, advice));
  });
}

}  // namespace infer::format
