#include "src/format/label_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <utility>
#include <vector>

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"
#include "src/format/python_literal.hpp"

namespace infer::format {
namespace {

using Json = nlohmann::json;

/// The parser's time grows with the square of their number. ImageNet-21k has a third as many.
constexpr std::size_t kMostObjects = 1 << 16;

/// Whether the first line closes its brackets and others follow, as in "(0, 2)" above "(4, 6)".
bool IsOneALine(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const auto count = [&](std::string_view brackets) {
    return std::ranges::count_if(
        line, [&](char c) { return brackets.find(c) != std::string_view::npos; });
  };
  return count("[{(") == count("]})") &&
         text.find_first_not_of(" \t\n", line.size()) != std::string_view::npos;
}

/// The text from the table's opening bracket on, with the lines before it left empty.
std::optional<std::string> FindTable(std::string_view text) {
  // A line such as "[blank]", "{" or "[0] cat" is a label, so the first entry has to follow.
  static const std::regex table(R"((\s*(?:(?:#|//).*\n\s*)*(?:\w+ *= *)?))"
                                R"((?:[\[{(]\s*(?:(?:#|//).*\n\s*)*)+(?:u?['"].+|\d+\s*[:,]))");
  static const std::regex entries(R"(\s*\d+ *: *u?(['"]).*\1,\s+\d+ *:)");
  const std::string start(text.substr(0, 512));  // std::regex recurses for each character.
  std::smatch match;
  const auto begins_with = [&](const std::regex& pattern) {
    return std::regex_search(start, match, pattern, std::regex_constants::match_continuous);
  };
  if (begins_with(entries)) return fmt::format("{{{}\n}}", text);
  if (!begins_with(table)) return std::nullopt;
  const std::string before = match.str(1);
  text.remove_prefix(before.size());
  if (IsOneALine(text)) return std::nullopt;
  return std::string(std::ranges::count(before, '\n'), '\n').append(text);
}

Json Parse(const std::string& table, const std::string& origin) {
  if (table.size() > limits::kPrototxtBytes)
    throw Error(fmt::format("the table exceeds the limit of {} MiB", limits::kPrototxtBytes >> 20));
  const bool is_json = Json::accept(table, /*ignore_comments=*/true);
  const std::string json = is_json ? table : PythonLiteralToJson(table, origin);
  std::vector<std::set<std::string>> open_objects;
  std::size_t objects = 0;
  std::size_t parts = 0;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    objects += event == Json::parse_event_t::object_start ? 1 : 0;
    if (depth > limits::kNesting || objects > kMostObjects || ++parts > limits::kFields) {
      throw Error(fmt::format("the table exceeds the limit of {} parts, {} objects or {} levels",
                              limits::kFields, kMostObjects, limits::kNesting));
    }
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key &&
        !open_objects.back().insert(value.get<std::string>()).second) {
      throw Error(fmt::format("the key {:.80} is given twice", value.dump()));
    }
    return true;
  };
  try {
    return Json::parse(json, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    const std::string_view read = std::string_view(json).substr(0, error.byte - 1);
    const std::string_view what = error.what();
    throw internal::LocatedError(
        fmt::format("{}:{}", origin, std::ranges::count(read, '\n') + 1),
        fmt::format("the file begins as JSON or as a Python literal, but has a {:.200}",
                    what.substr(what.find(": ") + 2)));
  }
}

/// The first of `keys` that `value` has, or null.
const Json* Member(const Json& value, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const auto found = value.find(key); found != value.end()) return &*found;
  }
  return nullptr;
}

/// Of 7 and of "7".
std::optional<std::size_t> NumberOf(const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::size_t>();
  if (!value.is_string()) return std::nullopt;
  const std::string_view text = value.get_ref<const std::string&>();
  const char* end = std::to_address(text.end());
  std::size_t number = 0;
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

std::string NameOf(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return value.dump();
  if (const Json* name = Member(value, {"display_name", "name", "label"})) return NameOf(*name);
  if (!value.is_array() || value.empty())
    throw Error(fmt::format("expected a label, but found {:.80}", value.dump()));
  std::vector<std::string> names;
  for (const Json& part : value) names.push_back(NameOf(part));
  // A pair such as ["n01440764", "tench"] begins with an identifier. Anything else is synonyms.
  if (names.size() == 2 && names[0].find_first_of("0123456789") != std::string::npos)
    return names[1];
  return fmt::format("{}", fmt::join(names, ", "));
}

/// The number in an entry of a list, such as {"id": 7, "name": "cat"} or [7, "cat"].
std::optional<std::size_t> OwnNumber(const Json& entry) {
  if (entry.is_array() && entry.size() == 2 && entry[0].is_number()) return NumberOf(entry[0]);
  const Json* number = Member(entry, {"index", "id"});
  return number != nullptr ? NumberOf(*number) : std::nullopt;
}

/// The labels may be one member of a model's settings.
const Json* Unwrapped(const Json& table) {
  const Json* inner = Member(table, {"id2label", "labels", "classes", "names", "categories"});
  if (table.is_object() && table.size() == 1 && !NumberOf(table.begin().key()))
    inner = &table.front();
  return inner != nullptr && inner->is_structured() ? Unwrapped(*inner) : &table;
}

/// Whether an object leads from names to numbers, as Keras writes it. The names may be digits too.
bool IsInverted(const Json& table) {
  bool has_name_or_zero = false;
  for (const auto& item : table.items()) {
    if (!item.value().is_number_unsigned()) return false;
    has_name_or_zero = has_name_or_zero || !NumberOf(item.key()) || item.value() == 0;
  }
  return has_name_or_zero;
}

std::map<std::size_t, std::string> ByNumber(const Json& table) {
  const bool numbered =
      std::ranges::all_of(table, [](const Json& entry) { return OwnNumber(entry).has_value(); });
  const bool inverted = IsInverted(table);
  std::map<std::size_t, std::string> labels;
  const auto add = [&](std::size_t number, const std::string& name) {
    if (name.find_first_of("\r\n") != std::string::npos)
      throw Error(fmt::format("the label of class {} has a line break", number));
    const auto [entry, added] = labels.emplace(number, name);
    if (!added) {
      throw Error(
          fmt::format(R"(class {} is both "{:.80}" and "{:.80}")", number, entry->second, name));
    }
  };
  for (const auto& item : table.items()) {
    const Json& value = item.value();
    if (table.is_array()) {
      add(numbered ? OwnNumber(value).value_or(labels.size()) : labels.size(), NameOf(value));
    } else if (inverted) {
      add(value.get<std::size_t>(), item.key());
    } else if (const auto number = NumberOf(item.key())) {
      add(*number, NameOf(value));
    } else {
      throw Error(fmt::format(
          R"(the key "{:.80}" is not a class number; number the labels, or give them as a list)",
          item.key()));
    }
  }
  return labels;
}

}  // namespace

std::optional<LabelFile> ParseLabelTable(std::string_view text, const std::string& origin) {
  const std::optional<std::string> table = FindTable(text);
  if (!table) return std::nullopt;
  const Json parsed = Parse(*table, origin);
  std::map<std::size_t, std::string> labels = ByNumber(*Unwrapped(parsed));
  if (labels.empty()) throw Error("the table has no labels");
  const std::size_t last = labels.rbegin()->first;
  if (last >= limits::kFields)
    throw Error(fmt::format("class {} exceeds the limit of {}", last, limits::kFields - 1));

  LabelFile result;
  const bool from_one = !labels.contains(0) && last == labels.size();
  if (from_one) {
    result.warnings.push_back(origin +
                              ": the numbers begin at 1, which is taken as the first label");
  }
  std::vector<std::size_t> gaps;
  for (std::size_t number = from_one ? 1 : 0; number <= last; ++number) {
    const auto [entry, missing] = labels.try_emplace(number, std::to_string(number));
    if (missing) gaps.push_back(number);
    result.labels.push_back(std::move(entry->second));
  }
  if (!gaps.empty()) {
    result.warnings.push_back(fmt::format(
        "{}: there is no label for class {}{}; such a class shows as its number", origin, gaps[0],
        gaps.size() > 1 ? fmt::format(" and {} more", gaps.size() - 1) : ""));
  }
  return result;
}

}  // namespace infer::format
