#include "src/core/printable.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace infer::internal {
namespace {

/// First and last.
constexpr std::pair<char32_t, char32_t> kUnprintable[] = {
    {0x00, 0x1F},          {0x7F, 0x9F},  // Controls.
    {0x2028, 0x202E},                     // Line breaks and changes of direction.
    {0x2066, 0x2069},                     // More of those.
    {0xD800, 0xDFFF},                     // Halves of UTF-16.
    {0xFFFE, 0xFFFF},                     // XML forbids them, and DOT becomes SVG.
    {0x110000, 0xFFFFFFFF}};

/// The bytes of the character that starts `text`, or 0 if there is no printable one.
std::size_t PrintableLength(std::string_view text) {
  constexpr char32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t ones = std::countl_one(lead);
  const std::size_t length = std::max<std::size_t>(ones, 1);
  if (ones == 1 || ones > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7F >> ones);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (next >> 6 != 2) return 0;
    code = code << 6 | (next & 0x3F);
  }
  const auto holds_code = [code](auto range) {
    return range.first <= code && code <= range.second;
  };
  return code < kLeastOfLength[length] || std::ranges::any_of(kUnprintable, holds_code) ? 0
                                                                                        : length;
}

}  // namespace

std::string Printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string printable;
  while (!text.empty()) {
    const std::size_t length = PrintableLength(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    printable += text.substr(0, length);
    if (length == 0) printable += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 0xF]};
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return printable;
}

}  // namespace infer::internal
