#pragma once

#include <string>
#include <string_view>

#include "infer/io.hpp"

namespace infer::format {

/// The labels of UTF-8 text that has one a line. Each is its whole line. If the lines are numbered,
/// at their starts or their ends, they come in the order of their numbers. Warnings call the text
/// `origin`.
LabelFile ParseLabelLines(std::string_view text, const std::string& origin);

}  // namespace infer::format
