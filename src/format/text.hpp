#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace infer::format {

/// Gives text as editors save it "\n" line ends and no byte-order mark. UTF-16 and UTF-32, of
/// either byte order, become UTF-8. Any other text keeps its bytes, whatever they stand for.
/// Throws if it is damaged, or is no text at all.
std::string PlainText(std::string_view bytes);

/// Whether iconv knows the name.
bool IsEncoding(const std::string& name);

struct DecodedText {
  std::string text;

  /// "labels.txt:3: ...", if the text is not UTF-8 and its encoding was not given.
  std::string warning{};
};

/// As PlainText, but the result is always UTF-8. `encoding` is a name that iconv knows, and a
/// byte-order mark wins over it. If it is empty, text that is not UTF-8 is taken for Windows-1252.
/// Errors and the warning call the bytes `origin`.
DecodedText DecodeText(std::string_view bytes, const std::string& encoding,
                       const std::string& origin);

/// All that these bytes may become in DecodeText without an encoding, which depends on the rest of
/// their file.
std::vector<std::string> WesternReadings(std::string_view bytes);

/// The lines of plain text, without blanks at their ends, up to the last that is not blank. Throws
/// if there is none, or if they exceed the limit.
std::vector<std::string_view> Lines(std::string_view text);

}  // namespace infer::format
