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
    std::istringstream text(format::DecodeText(contents.bytes()));
    if (std::cmp_greater(std::ranges::count(text.view(), '\n'), limits::kListLines))
      throw Error(fmt::format("the file exceeds the limit of {} lines", limits::kListLines));
    std::vector<std::string> labels;
    for (std::string line; std::getline(text, line);) {
      line.erase(line.find_last_not_of(" \t") + 1);
      labels.push_back(line);
    }
    while (!labels.empty() && labels.back().empty()) labels.pop_back();
    if (labels.empty()) throw Error("the file has only blank lines");
    return labels;
  });
}

}  // namespace infer
