#include "src/net/weights/weight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "infer/error.hpp"
#include "src/core/allocate.hpp"
#include "src/core/shape.hpp"

namespace infer::internal {

Weight::Weight(Blob& blob, const Actor& actor, DeviceHandle& device)
    : blob_(blob),
      actor_(actor),
      layer_has_pointer_(storage().head() != Storage::Head::kUninitialized) {
  storage().Attach(*this, device);
}

void Weight::Overwrite(const Writer& write) {
  BeforeWrite();
  write({static_cast<float*>(storage().mutable_cpu_data()), count()});
  pins_.Fill(storage());
}

void Weight::OverwriteLazily(Writer write) {
  if (storage().head() != Storage::Head::kUninitialized) return Overwrite(write);
  storage().InitializeLazily([write = std::move(write), size = count()](void* values) {
    write({static_cast<float*>(values), size});
  });
}

void Weight::PrepareAssign() {
  if (!movable()) Overwrite([](std::span<float> /*values*/) {});
}

void Weight::Assign(std::shared_ptr<float> values) {
  if (!movable()) return CopyFrom(values.get());
  storage().AdoptHost(std::move(values));
  constant_ = nullptr;
  unpacked_ = nullptr;
  state_ = State::kBlobOnly;
}

void Weight::ShareFrom(const Weight& source) {
  if (!movable()) return CopyFrom(source.constant_->values().get());
  constant_ = source.constant_;
  constant_->MarkShared();
  Lend();
}

bool Weight::Freeze() {
  if (state_ != State::kBlobOnly && state_ != State::kDiverged) return false;
  pins_.AssumeWritten(storage());
  if (constant_ && !unpacked_) unpacked_ = constant_->values();
  const bool changed =
      !constant_ || std::memcmp(unpacked_.get(), blob_values().get(), count() * sizeof(float)) != 0;
  if (changed)
    constant_ = std::make_shared<plan::Constant>(watched() ? CopyOfBlobValues() : blob_values());
  unpacked_ = watched() ? constant_->values() : nullptr;
  if (watched()) {
    state_ = State::kDiverged;
  } else if (movable()) {
    Lend();
  } else {
    state_ = changed ? State::kSame : State::kEqual;
  }
  return changed;
}

void Weight::BeforeRead() {
  if (state_ != State::kLent) return;
  storage().AdoptHost(std::const_pointer_cast<float>(constant_->values()));
  state_ = State::kSame;
}

void Weight::BeforeWrite() {
  BeforeRead();
  if (state_ == State::kSame && constant_->shared()) {
    if (!movable()) retired_.push_back(blob_values());
    storage().AdoptHost(CopyOfBlobValues());
  } else if (state_ == State::kSame) {
    constant_->Relocate(CopyOfBlobValues());  // This way round, pointers into the Blob stay right.
  }
  if (state_ != State::kBlobOnly) state_ = State::kDiverged;
}

void Weight::Lend() {
  storage().AdoptHost(nullptr);
  unpacked_ = nullptr;
  state_ = State::kLent;
}

void Weight::CopyFrom(const float* values) {
  Overwrite([values](std::span<float> to) { std::copy_n(values, to.size(), to.data()); });
}

void Weight::BeforeAccess(Intent intent, Side side) {
  if (intent == Intent::kWrite) {
    BeforeWrite();
    written_ = true;
  } else {
    BeforeRead();
  }
  if (intent == Intent::kWrite || actor_ == Actor::kCaller) {
    pins_.Note(intent, side);
  } else if (actor_ == Actor::kLayer) {
    layer_has_pointer_ = true;
  }
}

void Weight::BeforeReshape(std::span<const int> new_shape) {
  throw Error(fmt::format("a weight of shape {} cannot be reshaped to {}", Dimensions(shape()),
                          Dimensions(new_shape)));
}

void Weight::Unpin() {
  pins_.AssumeWritten(storage());
  pins_ = {};
  if (movable()) retired_.clear();
}

std::shared_ptr<float> Weight::blob_values() const {
  return std::static_pointer_cast<float>(storage().ShareHost());
}

std::shared_ptr<float> Weight::CopyOfBlobValues() const {
  std::shared_ptr<float> copy = AllocateFloats(count());
  std::copy_n(blob_values().get(), count(), copy.get());
  return copy;
}

}  // namespace infer::internal
