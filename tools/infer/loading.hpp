#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "infer/net.hpp"
#include "tools/infer/commands.hpp"

namespace infer::tool {

/// Cuts "NAME=VALUE" at its first "=".
std::optional<std::pair<std::string, std::string>> ParseAssignment(std::string_view text);

/// The net of -model, or else the built-in ResNet-50, with -weights and -shape applied. Prints
/// its warnings.
Net LoadNet(const Flags& flags);

}  // namespace infer::tool
