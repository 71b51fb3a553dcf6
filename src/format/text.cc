#include "src/format/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"

namespace infer::format {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// Windows-1252 leaves five bytes undefined; Latin-1 takes any.
constexpr std::array kWestern = {"WINDOWS-1252", "ISO-8859-1"};

/// The encoding, if a byte-order mark says that it is UTF-16 or UTF-32.
const char* MarkedWideEncoding(std::string_view bytes) {
  // UTF-32LE comes first, since its mark begins with that of UTF-16LE.
  constexpr std::array kMarks = {
      std::pair{"\xFF\xFE\0\0"sv, "UTF-32LE"}, std::pair{"\0\0\xFE\xFF"sv, "UTF-32BE"},
      std::pair{"\xFF\xFE"sv, "UTF-16LE"}, std::pair{"\xFE\xFF"sv, "UTF-16BE"}};
  for (const auto& [mark, encoding] : kMarks) {
    if (bytes.starts_with(mark)) return encoding;
  }
  return nullptr;
}

/// The encoding, if it is UTF-16 or UTF-32.
const char* WideEncoding(std::string_view bytes) {
  if (const char* marked = MarkedWideEncoding(bytes)) return marked;
  // Without a mark, UTF-16 shows by the zero in every other byte of its ASCII letters.
  const std::string_view start = bytes.substr(0, 512);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  if (zeros[1] > start.size() / 4 && zeros[0] <= zeros[1] / 8) return "UTF-16LE";
  if (zeros[0] > start.size() / 4 && zeros[1] <= zeros[0] / 8) return "UTF-16BE";
  return nullptr;
}

struct Converted {
  std::string text;  // Up to the first byte that is not valid.
  bool whole;

  /// The line of that byte.
  std::ptrdiff_t LastLine() const {
    return 1 + std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  }
};

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

/// Null for an unknown encoding.
Converter OpenConverter(const char* encoding) {
  const iconv_t opened = iconv_open("UTF-8", encoding);
  return {reinterpret_cast<std::intptr_t>(opened) == -1 ? nullptr : opened, iconv_close};
}

Converted ToUtf8(std::string_view bytes, const char* encoding) {
  const Converter converter = OpenConverter(encoding);
  if (!converter) {
    throw Error(fmt::format(
        R"(this system does not know the encoding "{}"; `iconv -l` lists those that it does)",
        encoding));
  }
  std::string text;
  // Converts until the input ends or is not valid. Without input, iconv gives what it held back.
  const auto convert = [&](char** in, std::size_t* in_left) {
    for (bool full = true; full;) {
      std::array<char, 1 << 14> piece;
      char* out = piece.data();
      std::size_t room = piece.size();
      errno = 0;
      iconv(converter.get(), in, in_left, &out, &room);
      full = errno == E2BIG;
      text.append(piece.data(), out);
    }
  };
  char* in = const_cast<char*>(bytes.data());
  std::size_t in_left = bytes.size();
  convert(&in, &in_left);
  convert(nullptr, nullptr);
  return {std::move(text), in_left == 0};
}

/// Drops the marks at both ends, and makes the line ends "\n".
std::string Tidied(std::string_view marked) {
  constexpr char kDosEndOfFile = '\x1A';
  while (marked.starts_with(kUtf8Mark)) marked.remove_prefix(kUtf8Mark.size());
  if (marked.ends_with(kDosEndOfFile)) marked.remove_suffix(1);
  if (marked.find('\0') != std::string_view::npos) throw Error("this is a binary file, not text");

  // A carriage return ends a line only in files that have no line feeds.
  std::string text(marked);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  return text;
}

}  // namespace

std::string PlainText(std::string_view bytes) {
  if (bytes.starts_with(kUtf8Mark)) bytes.remove_prefix(kUtf8Mark.size());
  const char* wide = WideEncoding(bytes);
  if (wide == nullptr) return Tidied(bytes);
  const Converted converted = ToUtf8(bytes, wide);
  if (converted.whole) return Tidied(converted.text);
  throw Error(fmt::format("the file starts as {} text, but is damaged or truncated", wide));
}

bool IsEncoding(const std::string& name) { return OpenConverter(name.c_str()) != nullptr; }

DecodedText DecodeText(std::string_view bytes, const std::string& encoding,
                       const std::string& origin) {
  return internal::At(origin, [&]() -> DecodedText {
    const bool marked = bytes.starts_with(kUtf8Mark) || MarkedWideEncoding(bytes) != nullptr;
    if (!encoding.empty()) {
      const Converted named = ToUtf8(bytes, encoding.c_str());
      if (named.whole && !marked) return {Tidied(named.text)};
      if (!marked) {
        throw internal::LocatedError(
            fmt::format("{}:{}", origin, named.LastLine()),
            fmt::format("this line is not {} text; is -encoding right?", encoding));
      }
    }
    const std::string plain = PlainText(bytes);
    Converted utf8 = ToUtf8(plain, "UTF-8");
    if (utf8.whole) return {std::move(utf8.text)};
    return {std::move(WesternReadings(plain).front()),
            fmt::format("{}:{}: this line is not UTF-8, so the file is read as Windows-1252; if "
                        "that is wrong, name its encoding, as in -encoding gbk",
                        origin, utf8.LastLine())};
  });
}

std::vector<std::string> WesternReadings(std::string_view bytes) {
  std::vector<std::string> readings;
  for (const char* encoding : kWestern) {
    Converted converted = ToUtf8(bytes, encoding);
    if (converted.whole) readings.push_back(std::move(converted.text));
  }
  return readings;
}

std::vector<std::string_view> Lines(std::string_view text) {
  if (std::cmp_greater(std::ranges::count(text, '\n'), limits::kListLines))
    throw Error(fmt::format("the file exceeds the limit of {} lines", limits::kListLines));
  text = text.substr(0, text.find_last_not_of(" \t\n") + 1);
  if (text.empty()) throw Error("the file has only blank lines");
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.push_back(line.substr(0, line.find_last_not_of(" \t") + 1));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

}  // namespace infer::format
