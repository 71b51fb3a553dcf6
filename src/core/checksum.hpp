#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace infer::internal {

/// Tells data apart that differs by accident. It is FNV-1a on whole values, with a rotation so that
/// their high bits count too. Calibration files hold its results, so it must never change.
class Checksum {
 public:
  Checksum& Add(std::uint64_t number) {
    value_ = std::rotl((value_ ^ number) * 0x100000001B3, 29);
    return *this;
  }

  Checksum& Add(std::span<const float> values) {
    for (const float value : values) Add(std::bit_cast<std::uint32_t>(value));
    return Add(values.size());
  }

  Checksum& Add(std::string_view text) {
    for (const char letter : text) Add(static_cast<unsigned char>(letter));
    return Add(text.size());
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace infer::internal
