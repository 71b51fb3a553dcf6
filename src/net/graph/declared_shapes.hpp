#pragma once

#include <map>
#include <string>

#include "infer/blob.hpp"
#include "infer/error.hpp"
#include "src/format/model.hpp"

namespace infer::internal {

/// For an `error` in making a Net: throws it again with a word on the shapes of the Input layers,
/// if those may be its cause. That is so if one is missing or looks like a placeholder, which gives
/// an UnsizedInputError, or if one of the `given` shapes has replaced it.
void BlameInputShapes(const format::Model& model, const std::map<std::string, Shape>& given,
                      const Error& error);

}  // namespace infer::internal
