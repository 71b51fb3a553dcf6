#include "src/format/label_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "src/format/text.hpp"

namespace infer::format {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// What may stand between a number and a name.
constexpr std::string_view kSeparators = " \t:,;.=|-_>#()[]\"'";

struct NumberedLine {
  std::size_t number;
  std::string_view name;
  std::size_t line = 0;  // From 0.
};

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  return text.substr(0, text.find_last_not_of(kSeparators) + 1);
}

/// `separator` is the byte beside the digits, on the side of the name. Chinese has its own, or
/// none.
std::optional<NumberedLine> Numbered(std::string_view digits, char separator,
                                     std::string_view name) {
  std::size_t number = 0;
  const auto parsed =
      std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), number);
  const bool separated = static_cast<unsigned char>(separator) >= 0x80 ||
                         kSeparators.find(separator) != std::string_view::npos;
  if (parsed.ec != std::errc() || !separated) return std::nullopt;
  return NumberedLine{number, Trimmed(name)};
}

/// "8 Bag", "8: Bag", "8,Bag", "008.Bag" or "[8] Bag".
std::optional<NumberedLine> NumberFirst(std::string_view line) {
  line = Trimmed(line);
  const std::size_t gap = line.find_first_not_of(kDigits);
  if (gap == std::string_view::npos) return std::nullopt;
  return Numbered(line.substr(0, gap), line[gap], line.substr(gap));
}

/// "Bag 8" or "Bag,8".
std::optional<NumberedLine> NumberLast(std::string_view line) {
  line = Trimmed(line);
  const std::size_t gap = line.find_last_not_of(kDigits);
  // A number after "_" or "-" is part of a name, as in "route_66".
  if (gap == std::string_view::npos || line[gap] == '_' || line[gap] == '-') return std::nullopt;
  return Numbered(line.substr(gap + 1), line[gap], line.substr(0, gap));
}

/// "3.jpg 8". Programs read their lists of pictures as labels, and count on the order.
bool IsPictureAndClass(std::string_view line) {
  const std::string_view name = NumberLast(line).value_or(NumberedLine{}).name;
  const std::string_view extension = name.substr(std::min(name.rfind('.'), name.size()));
  return (extension.size() == 4 || extension.size() == 5) &&
         std::isalpha(static_cast<unsigned char>(extension[1])) != 0;
}

/// The lines by their numbers. Empty unless each has a number up to their count, and a name that
/// can stand without it: in "2 stars" and "3 stars", the numbers are part of the names.
std::vector<NumberedLine> Numbering(std::span<const std::string_view> lines,
                                    std::optional<NumberedLine> (*split)(std::string_view)) {
  std::vector<NumberedLine> numbered;
  std::unordered_set<std::string_view> names;
  // All may begin with the same word, as in "class 8: Bag".
  std::string_view common = lines[0].substr(0, lines[0].find_first_of(kDigits));
  const auto has_common = [&](std::string_view line) { return line.starts_with(common); };
  if (!std::ranges::all_of(lines, has_common)) common = {};
  for (const std::string_view line : lines) {
    const std::optional<NumberedLine> parts = split(line.substr(common.size()));
    if (!parts || parts->number > lines.size()) return {};
    numbered.push_back({parts->number, parts->name, numbered.size()});
    names.insert(parts->name);
  }
  if (4 * names.size() <= 3 * lines.size()) return {};  // ImageNet has two cranes.
  std::ranges::sort(numbered, {}, [](const auto& one) { return std::pair(one.number, one.line); });
  return numbered;
}

}  // namespace

LabelFile ParseLabelLines(std::string_view text, const std::string& origin) {
  const std::vector<std::string_view> lines = Lines(text);
  LabelFile result{.labels = {lines.begin(), lines.end()}};
  if (std::ranges::all_of(lines, IsPictureAndClass)) return result;
  std::vector<NumberedLine> numbered = Numbering(lines, NumberFirst);
  if (numbered.empty()) numbered = Numbering(lines, NumberLast);
  if (std::ranges::is_sorted(numbered, {}, &NumberedLine::line)) return result;

  // A model that is trained on folders such as "10_cat" has them in the order of the alphabet.
  if (std::ranges::is_sorted(lines) &&
      lines[0].find_first_of(" \t:,;=|") == std::string_view::npos) {
    result.warnings.push_back(origin +
                              ": the lines have numbers, but are sorted as the names of folders "
                              "are, so they are taken in the file's order");
    return result;
  }
  const auto broken = std::ranges::adjacent_find(
      numbered, [](const auto& a, const auto& b) { return b.number != a.number + 1; });
  if (broken != numbered.end()) {
    const NumberedLine& next = broken[1];
    result.warnings.push_back(fmt::format(
        "{}:{}: the lines seem to be numbered, but {} is {}, so they are taken in the file's order",
        origin, next.line + 1, broken->number + (next.number == broken->number ? 0 : 1),
        next.number == broken->number ? "given twice" : "missing"));
    return result;
  }
  for (std::size_t i = 0; i < lines.size(); ++i) result.labels[i] = lines[numbered[i].line];
  result.warnings.push_back(origin + ": the lines are taken in the order of their numbers");
  return result;
}

}  // namespace infer::format
