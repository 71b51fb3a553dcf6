#include "src/net/weight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "infer/error.hpp"
#include "src/core/allocate.hpp"
#include "src/core/shape.hpp"

namespace infer::internal {

Weight::Weight(Blob& blob, Runtime& runtime, bool lendable)
    : blob_(blob), runtime_(runtime), lendable_(lendable) {
  Access::Watch(blob, this);
}

void Weight::AddAlias(Blob& blob) {
  lendable_ = false;
  Access::ShareMemory(blob_, blob);
  Access::Watch(blob, this);
}

void Weight::Overwrite(const Writer& write) {
  Isolate();
  SyncedMemory& memory = Access::memory(blob_);
  write({static_cast<float*>(memory.mutable_cpu_data()), count()});
  overwritten_ = true;
  pending_ = nullptr;
  pins_.Fill(memory);
}

void Weight::WritePending() {
  if (pending_) Overwrite(Writer(pending_));
}

void Weight::PrepareAssign() {
  if (may_move()) return;
  WritePending();
  Overwrite([](std::span<float> /*values*/) {});
}

void Weight::Assign(std::shared_ptr<float> values) {
  pending_ = nullptr;
  if (!may_move()) {
    return Overwrite([&](std::span<float> to) { std::copy_n(values.get(), to.size(), to.data()); });
  }
  Access::set_host(Access::memory(blob_), std::move(values));
  constant_.reset();
  lent_ = shared_ = false;
}

bool Weight::Settle() {
  WritePending();
  if (constant_ && !exposed() && !overwritten_) return false;
  pins_.AssumeWritten(Access::memory(blob_));
  if (constant_ && !compared_) compared_ = constant_->values();
  const bool changed =
      !constant_ || std::memcmp(compared_.get(), live().get(), count() * sizeof(float)) != 0;
  if (changed) constant_ = std::make_shared<plan::Constant>(exposed() ? CopyOfLive() : live());
  compared_ = exposed() ? constant_->values() : nullptr;
  overwritten_ = false;
  if (may_move()) Lend();
  return changed;
}

void Weight::ShareFrom(Weight& source) {
  const bool untouched = Access::memory(blob_).head() == SyncedMemory::Head::kUninitialized;
  if (pins_.any() || !(lendable_ || untouched)) {
    const plan::Constant::Floats values = source.constant_->values();
    return Overwrite([&](std::span<float> to) { std::copy_n(values.get(), to.size(), to.data()); });
  }
  pending_ = nullptr;
  constant_ = source.constant_;
  compared_ = nullptr;
  shared_ = true;
  overwritten_ = false;
  Lend();
  if (!lendable_) TakeBack();
  if (source.lent_ || constant_->LiesAt(source.live().get())) source.shared_ = true;
}

void Weight::Lend() {
  Access::set_host(Access::memory(blob_), nullptr);
  lent_ = true;
}

void Weight::TakeBack() {
  if (!lent_) return;
  Access::set_host(Access::memory(blob_), std::const_pointer_cast<float>(constant_->values()));
  lent_ = false;
}

void Weight::BeforeAccess(Intent intent, Side side) {
  WritePending();
  TakeBack();
  if (side == Side::kDevice)
    Access::OfferDevice(Access::memory(blob_), [&] { return runtime_.device_memory(); });
  if (intent == Intent::kWrite) {
    Isolate();
    written_ = true;
  }
  if (intent == Intent::kWrite || !runtime_.busy()) pins_.Note(intent, side);
}

void Weight::BeforeReshape(std::span<const int> new_shape) {
  throw Error(fmt::format("a weight of shape {} cannot be reshaped to {}", Dimensions(shape()),
                          Dimensions(new_shape)));
}

void Weight::Unpin() {
  pins_.AssumeWritten(Access::memory(blob_));
  overwritten_ = overwritten_ || exposed();
  pins_ = {};
  retired_.clear();
}

void Weight::Isolate() {
  TakeBack();
  if (shared_) {
    if (pins_.any()) retired_.push_back(live());
    Access::set_host(Access::memory(blob_), CopyOfLive());
    shared_ = false;
  } else if (constant_ && constant_->LiesAt(live().get())) {
    constant_->Relocate(CopyOfLive());  // This way round, pointers into the Blob stay right.
  }
}

std::shared_ptr<float> Weight::live() const {
  return std::static_pointer_cast<float>(Access::host(Access::memory(blob_)));
}

std::shared_ptr<float> Weight::CopyOfLive() const {
  std::shared_ptr<float> copy = AllocateFloats(count());
  std::copy_n(live().get(), count(), copy.get());
  return copy;
}

}  // namespace infer::internal
