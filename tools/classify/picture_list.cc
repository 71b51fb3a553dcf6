#include "tools/classify/picture_list.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/error.hpp"
#include "infer/io.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t";

/// The class is the last word, so that the path may have spaces. `line` has no blanks at its ends.
Source ParseLine(std::string_view line, int classes) {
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
  return {.name = std::string(line.substr(0, line.find_last_not_of(kBlanks, gap) + 1)),
          .truth = truth};
}

}  // namespace

std::vector<Source> ReadPictureList(const fs::path& list, const fs::path& root, int classes) {
  const std::vector<std::string> lines = infer::ReadLabels(list);
  std::vector<Source> sources;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t start = lines[i].find_first_not_of(kBlanks);
    if (start == std::string::npos) continue;
    try {
      Source source = ParseLine(std::string_view(lines[i]).substr(start), classes);
      // Caffe joins the two as text, so many lists begin each path with a slash.
      const fs::path path = source.name;
      source.name = root.empty() ? list.parent_path() / path : root / path.relative_path();
      sources.push_back(std::move(source));
    } catch (const infer::Error& error) {
      throw infer::Error(fmt::format("{}:{}: {}", list.string(), i + 1, error.what()));
    }
  }
  return sources;
}

}  // namespace classify
