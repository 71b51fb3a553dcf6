#pragma once

#include <optional>

#include "src/core/storage.hpp"

namespace infer::internal {

/// Whose code is running, and so asks for any pointer that a Net's Blob hands out.
enum class Actor {
  kCaller,
  kLayer,     ///< In its SetUp, Reshape or forward.
  kLowering,  ///< A layer's Lower, which keeps no pointer.
};

/// The pointers to some memory that a caller holds. SyncedMemory's four states assume that a
/// pointer is asked for before each use, but real programs ask once.
class Pins {
 public:
  void Note(Intent intent, Side side) {
    (side == Side::kHost ? host_ : device_) = true;
    if (intent == Intent::kWrite) writer_ = side;
  }

  bool any() const { return host_ || device_; }
  bool on_device() const { return device_; }
  bool writable() const { return writer_.has_value(); }

  /// Before a Forward: the caller may have written through the last mutable pointer that it took.
  void AssumeWritten(Storage& memory) const {
    if (writer_) memory.MarkNewest(*writer_);
  }

  /// After a Forward: the caller may read through any pointer that it has.
  void Fill(Storage& memory) const {
    if (host_) memory.cpu_data();
    if (device_) memory.gpu_data();
  }

 private:
  bool host_ = false;
  bool device_ = false;
  std::optional<Side> writer_;
};

}  // namespace infer::internal
