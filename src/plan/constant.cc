#include "src/plan/constant.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <mutex>
#include <utility>

#include "src/core/checksum.hpp"
#include "src/os/fork.hpp"

namespace infer::plan {
namespace {

/// Guards every Constant. It is never held while packing.
std::mutex& Mutex() { return os::ForkSafeMutex(os::GlobalLock::kConstants); }

/// A NaN is the same as itself.
bool SameBits(float a, float b) {
  return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b);
}

}  // namespace

Constant::Floats Constant::values() {
  std::unique_lock lock(Mutex());
  if (Floats held = values_.lock()) return held;
  lock.unlock();
  VLOG(1) << "unpacking weights";
  Floats restored = restore_();  // It is set once, before the values can expire.
  lock.lock();
  if (Floats held = values_.lock()) return held;
  values_ = restored;
  return restored;
}

std::uint64_t Constant::checksum(std::size_t count) {
  if (checksum_ == 0) checksum_ = internal::Checksum().Add({values().get(), count}).value();
  return checksum_;
}

void Constant::Relocate(Floats copy) {
  kept_ = std::move(copy);
  values_ = kept_;
}

void Constant::ReleaseValues(std::function<Floats()> restore) {
  Floats released;  // After the lock, as freeing takes time.
  const std::scoped_lock lock(Mutex());
  if (!restore_) restore_ = std::move(restore);
  released = std::move(kept_);
}

Constant::Memory Constant::Packed(const std::string& layout, int user, std::span<const float> scale,
                                  const std::function<Memory()>& pack) {
  const std::pair key(user, layout);
  const auto find = [&]() -> Memory {
    const auto form = forms_.find(key);
    return form != forms_.end() && std::ranges::equal(form->second.scale, scale, SameBits)
               ? form->second.packed
               : nullptr;
  };

  std::unique_lock lock(Mutex());
  if (Memory found = find()) return found;
  lock.unlock();
  VLOG(1) << "packing the weights of layer " << user << " as " << layout;
  Memory packed = pack();
  lock.lock();
  if (Memory found = find()) return found;  // A clone was quicker; share its copy.
  forms_[key] = {{scale.begin(), scale.end()}, packed};
  return packed;
}

}  // namespace infer::plan
