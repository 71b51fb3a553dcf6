#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/params.hpp"

namespace infer::format {

/// What a layer's `param { ... }` says about one of its weights.
struct WeightSpec {
  std::string share_name;   // Weights with the same one are the same weight.
  bool permissive = false;  // They need the same number of values, not the same shape.
  bool frozen = false;      // lr_mult: 0.
};

/// One layer of a prototxt, in the current dialect whatever the file's was.
struct LayerSpec {
  std::string name;
  std::string type;
  std::vector<std::string> bottoms{};
  std::vector<std::string> tops{};
  std::vector<WeightSpec> weights{};
  std::vector<float> loss_weights{};
  std::string location{};  // `deploy.prototxt:12: layer "pool1" (Pooling)`.
  std::shared_ptr<const internal::ParamsBlock> block{};
  bool inserted = false;  // Added by the engine, and not in the file.

  /// A private view of the layer's block, in which the fields above count as taken.
  Params NewParams() const;
};

/// The layers of a prototxt that are part of the TEST phase. Immutable, so clones share it.
struct Model {
  std::string origin;
  std::string name{};
  std::vector<LayerSpec> layers{};
};

/// `origin` stands for the file's name in errors. The other two are as in NetOptions.
Model ParseModel(std::string_view bytes, const std::string& origin, std::optional<int> level = {},
                 const std::vector<std::string>& stages = {});

/// Throws for a field of a layer that nobody took, unless it is a choice of `engine` or of
/// NVCaffe's number types, or a block of Caffe's that belongs to another type of layer, which Caffe
/// ignores too.
void RejectUnreadLayerFields(const Params& layer);

}  // namespace infer::format
