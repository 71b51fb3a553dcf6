#pragma once

#include <string>
#include <string_view>

namespace infer::internal {

/// `text` as one line of UTF-8 that a terminal shows and does not obey. Each byte of a control
/// character, of a character that reorders text, or that is not UTF-8 becomes an escape like
/// `\x1b`.
std::string Printable(std::string_view text);

}  // namespace infer::internal
