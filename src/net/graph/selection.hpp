#pragma once

// Which of a prototxt's layers a Net is made of.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "infer/registry.hpp"
#include "src/format/model.hpp"

namespace infer::internal {

/// For each layer, whether it has to run for `blobs` to hold what the whole network leaves in them.
std::vector<bool> NeededLayers(const format::Model& model, std::span<const std::string> blobs);

/// Leaves out the layers that `blobs` do not need, and makes those blobs the outputs.
void KeepUntil(format::Model& model, const std::vector<std::string>& blobs);

/// Takes in each excluded data layer that has a top in `shapes`, unless an included layer makes it.
void IncludeShapedSources(format::Model& model, const std::map<std::string, Shape>& shapes);

/// Gives the type "Data" to each data layer that cannot be built but has a top in `shapes`, so that
/// the caller feeds it. `factories` are the layers' own.
void RetypeShapedSources(format::Model& model, const std::vector<LayerFactory>& factories,
                         const std::map<std::string, Shape>& shapes);

/// Says how the caller can feed the first top of a data layer instead.
std::string FeedingAdvice(const format::LayerSpec& source);

/// The cause for an error about a `bottom` of `reader` that no earlier layer of `model` makes.
std::string WhyMissing(const format::Model& model, const format::LayerSpec& reader,
                       const std::string& bottom);

}  // namespace infer::internal
