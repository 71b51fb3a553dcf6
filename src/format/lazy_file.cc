#include "src/format/lazy_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "src/core/allocate.hpp"
#include "src/core/errors.hpp"

namespace infer::format {
namespace {

constexpr std::size_t kPage = 4096;

}  // namespace

LazyFile::LazyFile(const std::filesystem::path& file) {
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(file, no_size);
  if (!no_size && size > 0 && size <= limits::kBinaryFileBytes) {
    image_ = internal::At(file.string(), [&] { return internal::AllocateSparse(size); });
    fetched_.resize((size + kPage - 1) / kPage);
    bytes_ = {static_cast<const char*>(image_.get()), size};
    descriptor_ = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  }
  if (descriptor_ < 0) bytes_ = whole_.emplace(file).bytes();  // Or says what is wrong.
}

LazyFile::~LazyFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void LazyFile::Fetch(std::string_view part) {
  if (whole_ || part.empty()) return;
  const std::size_t start = part.begin() - bytes_.begin();
  const std::size_t end_page = (start + part.size() + kPage - 1) / kPage;
  for (std::size_t page = start / kPage; page < end_page; ++page) {
    const std::size_t first = page;
    while (page < end_page && !fetched_[page]) ++page;
    if (page == first) continue;
    Copy(bytes_.substr(first * kPage, (page - first) * kPage),
         static_cast<char*>(image_.get()) + first * kPage);
    for (std::size_t done = first; done < page; ++done) fetched_[done] = true;
  }
}

void LazyFile::Copy(std::string_view part, void* to) const {
  auto* next = static_cast<char*>(to);
  if (whole_) {
    std::ranges::copy(part, next);
    return;
  }
  while (!part.empty()) {
    const ssize_t got = pread(descriptor_, next, part.size(), part.begin() - bytes_.begin());
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw Error("cannot read: " + std::generic_category().message(errno));
    if (got == 0) throw Error("the file became shorter while it was being read");
    part.remove_prefix(got);
    next += got;
  }
}

}  // namespace infer::format
