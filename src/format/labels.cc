#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "infer/io.hpp"
#include "src/core/errors.hpp"
#include "src/format/file.hpp"
#include "src/format/text.hpp"
#include "src/format/wrong_file.hpp"

namespace infer {

std::vector<std::string> ReadLabels(const std::filesystem::path& file) {
  return internal::At(file.string(), [&] {
    const format::FileContents contents(file, limits::kListBytes);
    format::RejectFailedDownload(contents.bytes());
    const std::string text = format::DecodeText(contents.bytes(), "", file.string()).text;
    const std::vector<std::string_view> lines = format::Lines(text);
    return std::vector<std::string>(lines.begin(), lines.end());
  });
}

}  // namespace infer
