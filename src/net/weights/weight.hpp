#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "infer/blob.hpp"
#include "src/core/pins.hpp"
#include "src/core/storage.hpp"
#include "src/plan/constant.hpp"

namespace infer::internal {

/// One weight of a Net. Callers see the Blob, whose values they may change at any time and without
/// notice. Plans and clones see a Constant, whose values never change. The two are the same memory
/// until someone is about to write, so a weight that nobody touches exists once.
///
///   state       on a read   on a write    on Freeze
///   kBlobOnly   -           -             kDiverged if watched, else kLent if movable, else kSame
///   kLent       kSame       kDiverged     -
///   kSame       -           kDiverged     -
///   kEqual      -           kDiverged     -
///   kDiverged   -           -             as kBlobOnly if the two differ; otherwise stays if
///                                         watched, else kLent if movable, else kEqual
///
/// It is *watched* while a caller has a pointer that it can write through, and *movable* while
/// nobody has any pointer. From any state, a movable weight goes to kBlobOnly by Assign and to
/// kLent by ShareFrom. For one that is not movable, those two are writes.
class Weight final : public BlobWatcher {
 public:
  using Writer = std::function<void(std::span<float>)>;

  /// `actor` and `device` are the Net's, and outlive it.
  Weight(Blob& blob, const Actor& actor, DeviceHandle& device);
  Weight(const Weight&) = delete;
  Weight& operator=(const Weight&) = delete;

  const Blob& blob() const { return blob_; }
  const Shape& shape() const { return blob_.shape(); }

  /// For the engine: unlike a caller, it keeps no pointer, so the weight need not be watched.
  void Overwrite(const Writer& write);

  /// Overwrites when the values are first needed, unless they have been replaced by then.
  void OverwriteLazily(Writer write);

  /// Allocates for Assign, so that Assign cannot throw.
  void PrepareAssign();

  /// Like Overwrite, but takes over the memory of `values` if it is movable.
  void Assign(std::shared_ptr<float> values);

  /// Takes the values of `source`, which must be frozen. They are copied only if it is not movable.
  void ShareFrom(const Weight& source);

  /// Brings `constant()` up to date. Returns whether that made it a new one.
  bool Freeze();
  const std::shared_ptr<plan::Constant>& constant() const { return constant_; }

  /// Whether a caller has ever had a pointer through which it can write.
  bool written() const { return written_; }

  /// Whether its values have come from a file or from another Net.
  bool loaded() const { return loaded_; }
  void set_loaded(bool loaded) { loaded_ = loaded; }

 private:
  enum class State {
    kBlobOnly,  ///< There is no Constant.
    kLent,      ///< Only the Constant has the values, and is free to keep them only packed.
    kSame,      ///< The two are one memory.
    kEqual,     ///< Each has its own memory, with the same values.
    kDiverged,  ///< Each has its own memory, and the Blob's may have been written.
  };

  void BeforeAccess(Intent intent, Side side) override;
  void BeforeReshape(std::span<const int> new_shape) override;
  void Unpin() override;

  bool watched() const { return pins_.writable(); }
  bool movable() const { return !layer_has_pointer_ && !pins_.any(); }

  void BeforeRead();
  void BeforeWrite();
  void Lend();
  void CopyFrom(const float* values);

  Storage& storage() const { return StorageOf(blob_); }
  std::shared_ptr<float> blob_values() const;
  std::shared_ptr<float> CopyOfBlobValues() const;
  std::size_t count() const { return blob_.count(); }

  Blob& blob_;
  const Actor& actor_;
  State state_ = State::kBlobOnly;
  std::shared_ptr<plan::Constant> constant_;

  Pins pins_;
  bool layer_has_pointer_;  // A layer may keep any pointer that it takes outside Lower.
  std::vector<std::shared_ptr<float>> retired_;  // Earlier memory that those may still point to.
  plan::Constant::Floats unpacked_;  // The Constant's values while each Freeze compares with them.

  bool written_ = false;
  bool loaded_ = false;
};

}  // namespace infer::internal
