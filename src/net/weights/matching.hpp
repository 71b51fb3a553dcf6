#pragma once

// Which weights of a file, or of another Net, go to which weights of this one.

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/format/blob_proto.hpp"
#include "src/format/caffemodel.hpp"
#include "src/net/weights/weight_store.hpp"

namespace infer::internal {

/// Whether weights that were stored with one shape mean the same in another. Old files have four
/// axes for everything, and forks differ in where they put the ones around a value for each
/// channel. But between shapes of one rank, the position of a 1 tells a 1x7 kernel from a 7x1.
bool ShapesMatch(const Shape& stored, const Shape& needed);

/// The file's blob for each of the layer's weights. Only a shared weight may have none. Throws if
/// their number or a shape is wrong.
std::vector<std::optional<format::StoredBlob>> MatchBlobs(const format::StoredLayer& stored,
                                                          const LayerWeights& target);

/// The name that a file's layers have for the layer `name`. That is `name` itself, unless they have
/// it only as release 0.1 saved it, which read a prototxt that was not UTF-8 as Windows-1252.
std::string StoredName(const std::string& name, std::span<const format::StoredLayer> stored);

/// Finds the layer here for each layer of a source in turn. Layers of one name are matched in
/// order, and the last here takes any further ones, unless those are for layers that were left out.
class LayerMatcher {
 public:
  /// If the source is a file, `stored` are its layers.
  explicit LayerMatcher(const std::vector<LayerWeights>& layers,
                        std::span<const format::StoredLayer> stored = {});

  /// Null if no layer has that name.
  const LayerWeights* Next(std::string_view name);

 private:
  std::map<std::string, std::deque<const LayerWeights*>, std::less<>> queues_;
  std::set<std::string> incomplete_;  // The names that a layer which was left out has too.
};

}  // namespace infer::internal
