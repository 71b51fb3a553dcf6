#pragma once

#include <map>
#include <string>
#include <vector>

#include "infer/net.hpp"
#include "tools/infer/commands.hpp"

namespace infer::tool {

/// The net of -model, or else the built-in ResNet-50, with -weights and -shape applied. Prints
/// its warnings.
Net LoadNet(const Flags& flags);

/// The arrays of -input, by the names of their blobs.
std::map<std::string, Blob> ReadInputs(const Flags& flags);

/// LoadNet, with each input of -input in its file's shape and filled from it. Sets those shapes in
/// `flags`, and appends the names of the other inputs to `unfilled`.
Net LoadWithInputs(Flags& flags, std::vector<std::string>& unfilled);

}  // namespace infer::tool
