#include "src/vision/shared/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <map>
#include <utility>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/params.hpp"
#include "src/format/text.hpp"
#include "src/format/text_file.hpp"

namespace infer::vision {
namespace {

std::string Mismatch(const Labels::Source& source, std::size_t labels, int classes) {
  return fmt::format("{} has {} labels for {} classes",
                     source.file.empty() ? "the list" : source.file.string(), labels, classes);
}

bool NamesTheBackground(const std::string& label) {
  std::string letters;
  for (const unsigned char c : label) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters == "background" || letters == "noneoftheabove";
}

void FillWithNumbers(std::vector<std::string>& names, int classes) {
  while (std::ssize(names) < classes) names.push_back(std::to_string(names.size()));
}

/// A label map gives each name its class, so it may leave some out.
Labels ReadLabelMap(const Labels::Source& source, int classes) {
  constexpr int kMostClasses = 1 << 20;
  const auto [text, warning] =
      format::DecodeText(format::ReadTextFile(source.file), source.encoding, source.file);
  const Params map = Params::Parse(text, source.file);
  std::map<int, std::string> items;
  for (const Params& item : map.blocks("item")) {
    const int label = item.require<int>("label");
    if (label >= kMostClasses) item.Fail("label", fmt::format("class {} is too large", label));
    items[label] = item.get("display_name", item.get("name", std::to_string(label)));
  }
  map.RejectUnread();

  Labels labels;
  if (!warning.empty()) labels.warnings.push_back(warning);
  const int last = items.empty() ? -1 : items.rbegin()->first;
  const std::string counts = Mismatch(source, items.size(), classes);
  if (classes > 0 && last >= classes) throw Error(fmt::format("{}, and no class {}", counts, last));
  if (std::ssize(items) < classes - 1)
    labels.warnings.push_back(counts + "; the others show as their numbers");
  FillWithNumbers(labels.names, std::max(classes, last + 1));
  for (auto& [index, name] : items) {
    if (index >= 0) labels.names[index] = std::move(name);
  }
  return labels;
}

Labels ReadUnchecked(const Labels::Source& source) {
  if (source.file.empty()) return {source.labels};
  if (!source.labels.empty()) throw Error("give labels or labels_file, not both");
  LabelFile file = ReadLabelFile(source.file, source.encoding);
  return {std::move(file.labels), std::move(file.warnings)};
}

}  // namespace

Labels Labels::Read(const Source& source, int classes, int background) {
  Labels labels = ReadUnchecked(source);
  std::vector<std::string>& names = labels.names;
  if (names.empty()) FillWithNumbers(names, classes);
  if (std::ssize(names) == classes) return labels;

  const std::string counts = Mismatch(source, names.size(), classes);
  if (background < 0 || background >= classes || std::ssize(names) != classes - 1 ||
      std::ranges::any_of(names, NamesTheBackground))
    throw Error(counts);
  labels.warnings.push_back(
      fmt::format("{}; they are taken to lack the background, class {}", counts, background));
  names.insert(names.begin() + background, "background");
  return labels;
}

Labels Labels::ReadForDetector(const Source& source, int classes, int background) {
  if (source.file.extension() == ".prototxt" && source.labels.empty())
    return ReadLabelMap(source, classes);
  return classes > 0 ? Read(source, classes, background) : ReadUnchecked(source);
}

std::string Labels::operator[](int index) const {
  return index >= 0 && index < std::ssize(names) ? names[index] : std::to_string(index);
}

}  // namespace infer::vision
