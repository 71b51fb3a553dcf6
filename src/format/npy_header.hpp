#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace infer::format {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// All that comes before the floats in a .npy file. `shape` is the inside of a Python tuple.
inline std::string NpyHeader(std::string_view shape) {
  std::string dict =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}), }}", shape);
  // Version, length and newline take five bytes. The values start on a multiple of 64.
  dict.append(63 - (kNpyMagic.size() + 4 + dict.size()) % 64, ' ') += '\n';
  const char prefix[] = {1, 0, static_cast<char>(dict.size()), static_cast<char>(dict.size() >> 8)};
  return std::string(kNpyMagic).append(prefix, sizeof prefix) + dict;
}

}  // namespace infer::format
