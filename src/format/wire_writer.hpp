#pragma once

// Writes binary protobuf. All inline, since the HDF5 module does not link libinfer.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/format/schema.hpp"

namespace infer::format {

inline std::string Varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

/// A string, a nested message or a packed list.
inline std::string Field(int number, std::string_view payload) {
  return (Varint(number << 3 | 2) + Varint(payload.size())).append(payload);
}

template <class Length>
std::string BlobProto(std::span<Length> shape, std::span<const float> values) {
  std::string lengths;
  for (const Length length : shape) lengths += Varint(length);
  return Field(schema::blob::kShape, Field(schema::blob::kShapeDim, lengths)) +
         Field(schema::blob::kData,
               {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace infer::format
