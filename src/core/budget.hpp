#pragma once

// The limit on the host memory that all Nets and Blobs of a process hold together. Linux grants
// more than it has and kills the process later, so only a limit of our own can be an error.

#include <cstddef>
#include <string_view>

namespace infer::internal {

/// In bytes: INFER_MEMORY_LIMIT, or else most of the memory that the process may use.
std::size_t MemoryLimit();

/// Replaces that. 0 makes it be looked up again.
void SetMemoryLimit(std::size_t bytes);

/// The sum of all Charges.
std::size_t MemoryInUse();

/// Throws, naming `what`, if that many bytes would exceed the limit all by themselves.
void RequireWithinLimit(std::size_t bytes, std::string_view what);

/// Bytes that count towards the limit while it lives. Thread-safe.
class Charge {
 public:
  /// Throws if they would exceed it.
  explicit Charge(std::size_t bytes);
  Charge(Charge&& other) noexcept;
  ~Charge();

 private:
  std::size_t bytes_;
};

}  // namespace infer::internal
