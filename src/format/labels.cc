#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "infer/io.hpp"
#include "src/core/errors.hpp"
#include "src/format/file.hpp"
#include "src/format/label_lines.hpp"
#include "src/format/label_table.hpp"
#include "src/format/text.hpp"
#include "src/format/wrong_file.hpp"

namespace infer {

LabelFile ReadLabelFile(const std::filesystem::path& file, const std::string& encoding) {
  const std::string origin = file.string();
  return internal::At(origin, [&] {
    const format::FileContents contents(file, limits::kListBytes);
    format::RejectFailedDownload(contents.bytes());
    const auto [text, warning] = format::DecodeText(contents.bytes(), encoding, origin);
    std::optional<LabelFile> table = format::ParseLabelTable(text, origin);
    LabelFile result = table ? *std::move(table) : format::ParseLabelLines(text, origin);
    if (!warning.empty()) result.warnings.insert(result.warnings.begin(), warning);
    return result;
  });
}

std::vector<std::string> ReadLabels(const std::filesystem::path& file) {
  return ReadLabelFile(file).labels;
}

}  // namespace infer
