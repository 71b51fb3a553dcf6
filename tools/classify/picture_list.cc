#include "tools/classify/picture_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/error.hpp"
#include "src/core/errors.hpp"
#include "src/format/text.hpp"
#include "src/format/text_file.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t";

std::string_view Unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(kBlanks), line.size()));
}

/// The class is the last word, so that the path may have spaces. `line` has no blanks at its ends.
std::string_view PathOf(std::string_view line) {
  return line.substr(0, line.find_last_not_of(kBlanks, line.find_last_of(kBlanks)) + 1);
}

int ClassOf(std::string_view line, int classes) {
  const std::size_t gap = line.find_last_of(kBlanks);
  const std::string_view word = line.substr(gap + 1);
  const char* word_end = std::to_address(word.end());
  int truth = 0;
  const auto [end, error] = std::from_chars(std::to_address(word.begin()), word_end, truth);
  if (gap == std::string_view::npos || error != std::errc() || end != word_end) {
    throw infer::Error(
        fmt::format("expected a path and a class number, but got \"{:.200}\"", line));
  }
  if (classes > 0 && (truth < 0 || truth >= classes)) {
    throw infer::Error(
        fmt::format("there is no class {}; the network's are 0 to {}", truth, classes - 1));
  }
  return truth;
}

/// The lines as their bytes are written. None in an encoding that does not extend ASCII.
std::string Undecoded(std::string_view bytes) {
  try {
    return infer::format::PlainText(bytes);
  } catch (const infer::Error&) {
    return {};
  }
}

bool Exists(const fs::path& file) {
  std::error_code absent;
  return fs::exists(file, absent);
}

}  // namespace

pictures::SourceList ReadPictureList(const fs::path& list, const fs::path& root, int classes,
                                     const std::string& encoding) {
  using infer::format::Lines;
  const std::string bytes = infer::format::ReadTextFile(list);
  const infer::format::DecodedText decoded = infer::format::DecodeText(bytes, encoding, list);
  const auto lines = infer::internal::At(list.string(), [&] { return Lines(decoded.text); });
  const std::string undecoded = Undecoded(bytes);
  const auto written_lines = undecoded.empty() ? lines : Lines(undecoded);

  // Caffe joins the root and the path as text, so many lists begin each path with a slash.
  const auto placed = [&](const fs::path& path) {
    return root.empty() ? list.parent_path() / path : root / path.relative_path();
  };
  pictures::SourceList result;
  if (!decoded.warning.empty()) result.warnings.push_back(decoded.warning);
  bool left_the_folder = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = Unindented(lines[i]);
    if (line.empty()) continue;
    const std::string location = fmt::format("{}:{}", list.string(), i + 1);
    const int truth = infer::internal::At(location, [&] { return ClassOf(line, classes); });
    const fs::path written =
        PathOf(written_lines.size() == lines.size() ? Unindented(written_lines[i]) : line);
    fs::path file = placed(written);
    if (!Exists(file)) {
      file = placed(PathOf(line));
      if (root.empty() && !Exists(file) && Exists(written)) {
        file = written;
        if (!std::exchange(left_the_folder, true)) {
          result.warnings.push_back(
              location +
              ": a path that is not in the list's folder starts at the working directory");
        }
      }
    }
    result.sources.push_back({.name = file, .truth = truth});
  }
  return result;
}

}  // namespace classify
