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

  /// Whether a later layer of the same name was left out, whose weights a file may still have.
  bool namesake_left_out = false;

  bool HasTop(std::string_view blob) const;

  /// A private view of the layer's block, in which the fields above count as taken.
  Params NewParams() const;
};

/// A layer that its `include` or `exclude` rules keep out of the network.
struct ExcludedLayer {
  LayerSpec spec;
  bool for_training;  // Whether the TRAIN phase has it, at the same level and stages.
};

/// The layers of a prototxt that are part of the TEST phase. Immutable, so clones share it.
struct Model {
  std::string origin;
  std::string name{};
  std::vector<LayerSpec> layers{};
  std::vector<ExcludedLayer> excluded{};

  /// If there are none, the outputs are the blobs that no layer reads.
  std::vector<std::string> outputs{};

  /// The fields outside the layers. Those that are not taken are unknown.
  std::shared_ptr<const internal::ParamsBlock> fields{};
};

/// `origin` stands for the file's name in errors. The other two are as in NetOptions.
Model ParseModel(std::string_view bytes, const std::string& origin, std::optional<int> level = {},
                 const std::vector<std::string>& stages = {});

/// Takes those fields of a layer that cannot change its result in floats: the choice of an
/// `engine`, of number types or of quantisation, and Caffe's blocks that belong to another type of
/// layer, which Caffe ignores too.
void IgnoreHarmlessFields(const Params& layer);

}  // namespace infer::format
