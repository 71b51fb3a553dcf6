#pragma once

#include <functional>
#include <optional>
#include <string>

namespace infer::hdf5 {

/// Runs `work` in a forked process, and returns its result or throws its exception as an Error.
/// Returns nothing if it crashes, or takes longer than `seconds`.
std::optional<std::string> InChild(const std::function<std::string()>& work, unsigned seconds);

}  // namespace infer::hdf5
