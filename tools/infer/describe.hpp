#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "infer/net.hpp"
#include "src/core/shape.hpp"

namespace infer::tool {

inline std::vector<std::string> LayerNames(const Net& net, const PlanSummary::Step& step) {
  std::vector<std::string> names;
  names.reserve(step.layers.size());
  for (const int layer : step.layers) names.push_back(net.layers()[layer]->name());
  return names;
}

/// "conv1 + bn1 + relu1".
inline std::string FusedNames(const Net& net, const PlanSummary::Step& step) {
  return fmt::format("{}", fmt::join(LayerNames(net, step), " + "));
}

/// "data 1x3x224x224, mask 1x1".
inline std::string NamesAndShapes(const std::vector<std::string>& names,
                                  const std::vector<Blob*>& blobs) {
  std::string text;
  for (std::size_t i = 0; i < blobs.size(); ++i) {
    text += fmt::format("{}{} {}", i > 0 ? ", " : "", names[i],
                        internal::Dimensions(blobs[i]->shape()));
  }
  return text;
}

}  // namespace infer::tool
