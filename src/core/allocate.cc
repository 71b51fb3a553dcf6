#include "src/core/allocate.hpp"

#include <fmt/format.h>

#include <cstring>
#include <new>
#include <utility>

#include "infer/error.hpp"
#include "src/core/budget.hpp"
#include "src/os/memory.hpp"

namespace infer::internal {
namespace {

using os::kHugePage;

constexpr std::align_val_t kCacheLine{64};
constexpr std::size_t kSlab = 16 * kHugePage;

[[noreturn]] void OutOfMemory(std::size_t bytes) {
  throw Error(fmt::format("out of memory: cannot allocate {:.1f} MB", bytes / 1e6));
}

std::shared_ptr<void> Require(std::shared_ptr<void> memory, std::size_t bytes) {
  if (!memory) OutOfMemory(bytes);
  return memory;
}

std::shared_ptr<void> Map(std::size_t bytes) { return Require(os::MapPages(bytes), bytes); }

/// Huge pages make the first touch several times cheaper, and save TLB misses on strided reads.
std::shared_ptr<void> MapHugePages(std::size_t bytes) {
  return Require(os::MapHugePages(bytes), bytes);
}

std::shared_ptr<void> FromHeap(std::size_t bytes) {
  void* data = operator new(bytes, kCacheLine, std::nothrow);
  if (data == nullptr) OutOfMemory(bytes);
  std::memset(data, 0, bytes);
  return {data, [](void* block) { operator delete(block, kCacheLine); }};
}

std::shared_ptr<void> FromSlab(std::size_t bytes) {
  // A slab is handed out once from end to end, and lives as long as any of its pieces.
  thread_local std::weak_ptr<void> latest;
  thread_local std::size_t used = 0;
  std::shared_ptr<void> slab = latest.lock();
  if (!slab || used + bytes > kSlab) {
    latest = slab = MapHugePages(kSlab);
    used = 0;
  }
  char* piece = static_cast<char*>(slab.get()) + std::exchange(used, used + bytes);
  // A deleter lives as long as the weak pointers do, so it has to let go of the slab by itself.
  return {piece, [slab, bytes](void* memory) mutable {
            os::ReleasePages(memory, bytes);
            slab.reset();
          }};
}

/// What `allocate` gives, counted towards the limit from before the call until it is freed.
std::shared_ptr<void> Charged(std::size_t bytes, std::shared_ptr<void> (*allocate)(std::size_t)) {
  struct Block {
    Charge charge;
    std::shared_ptr<void> memory;
  };
  const auto block = std::make_shared<Block>(Block{Charge(bytes), allocate(bytes)});
  return {block, block->memory.get()};
}

}  // namespace

std::shared_ptr<void> AllocateZeroed(std::size_t bytes) {
  return Charged(bytes, bytes >= kHugePage ? MapHugePages : FromHeap);
}

std::shared_ptr<void> AllocatePages(std::size_t bytes) {
  return Charged(bytes, bytes >= kHugePage ? MapHugePages : Map);
}

std::shared_ptr<void> AllocateSparse(std::size_t bytes) {
  RequireWithinLimit(bytes, "it");
  std::shared_ptr<void> mapping = Map(bytes);
  os::AvoidHugePages(mapping.get(), bytes);
  return mapping;
}

std::shared_ptr<float> AllocateWeights(std::size_t count) {
  constexpr std::size_t kLeast = 64 << 10;
  static const std::size_t page = os::PageSize();
  const std::size_t bytes = (count * sizeof(float) + page - 1) / page * page;
  if (bytes < kLeast || bytes > kSlab / 2) return AllocateFloats(count);
  return std::static_pointer_cast<float>(Charged(bytes, FromSlab));
}

}  // namespace infer::internal
