#include "src/os/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

namespace infer::os {

std::size_t PageSize() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::shared_ptr<void> MapPages(std::size_t bytes) {
  void* base = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  return {base, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

std::shared_ptr<void> MapHugePages(std::size_t bytes) {
  std::size_t room = bytes + kHugePage;
  std::shared_ptr<void> mapping = MapPages(room);
  if (!mapping) return nullptr;
  void* start = mapping.get();
  std::align(kHugePage, bytes, start, room);
  madvise(start, bytes, MADV_HUGEPAGE);  // Only a hint: small pages do as well if it is refused.
  return {std::move(mapping), start};
}

void AvoidHugePages(void* start, std::size_t bytes) { madvise(start, bytes, MADV_NOHUGEPAGE); }

void ReleasePages(void* start, std::size_t bytes) {
  AvoidHugePages(start, bytes);  // Otherwise the kernel would fill the gap again.
  madvise(start, bytes, MADV_DONTNEED);
}

}  // namespace infer::os
