#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "infer/io.hpp"

namespace infer::format {

/// The labels of UTF-8 text that is a list or a dictionary, in JSON or in Python. Nothing if it
/// does not begin as one. Errors and warnings call the text `origin`.
std::optional<LabelFile> ParseLabelTable(std::string_view text, const std::string& origin);

}  // namespace infer::format
