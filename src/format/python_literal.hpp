#pragma once

#include <string>
#include <string_view>

namespace infer::format {

/// Rewrites Python's dicts, lists and tuples of strings and numbers as JSON, each token on the line
/// where it was. Anything else is kept, for the JSON parser to refuse. `text` is UTF-8. Throws for
/// a malformed string, and calls the text `origin`.
std::string PythonLiteralToJson(std::string_view text, const std::string& origin);

}  // namespace infer::format
