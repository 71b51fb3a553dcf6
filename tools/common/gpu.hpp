#pragma once

#include <string_view>

#include "infer/net.hpp"

namespace infer::cli {

/// As -precision spells it.
std::string_view PrecisionName(Precision precision);

/// If `options` asked for a GPU, says on standard error where the last Forward of `net` ran.
void SayWhereItRan(std::string_view program, const Net& net, const NetOptions& options);

}  // namespace infer::cli
