#pragma once

#include <span>
#include <string>

namespace infer::internal {

/// For a type that is not among the `known` ones: `; found in` and a fork that has it, or
/// `; did you mean` and the type that it is a slip for, or an empty string.
std::string HintForType(const std::string& type, std::span<const std::string> known);

}  // namespace infer::internal
