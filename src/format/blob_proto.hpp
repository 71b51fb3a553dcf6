#pragma once

#include <cstddef>
#include <string_view>

#include "infer/blob.hpp"

namespace infer::format {

/// A BlobProto whose values are still in the file's bytes, which must outlive it.
class StoredBlob {
 public:
  /// Throws if the message is damaged, or holds more or fewer values than its shape needs.
  explicit StoredBlob(std::string_view message);

  const Shape& shape() const { return shape_; }

  /// The values, if they are stored as one run of floats, as they nearly always are. Else empty.
  std::string_view floats() const { return floats_; }

  /// Writes as many floats as the shape has values.
  void CopyTo(float* out) const;

 private:
  std::string_view message_;
  Shape shape_;
  std::string_view floats_;
  int field_ = 0;  // The one with the values.
  std::size_t value_bytes_ = 0;
};

}  // namespace infer::format
