#include "src/format/lazy_file.hpp"

#include <algorithm>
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
    descriptor_.emplace(file);
  }
  // Reading it whole also says what is wrong with a file that cannot be opened.
  if (!descriptor_ || !descriptor_->is_open()) bytes_ = whole_.emplace(file).bytes();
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
  if (whole_) {
    std::ranges::copy(part, static_cast<char*>(to));
  } else if (descriptor_) {
    descriptor_->ReadAt(part.begin() - bytes_.begin(), part.size(), to);
  }
}

}  // namespace infer::format
