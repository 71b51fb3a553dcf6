#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/layer.hpp"
#include "src/format/model.hpp"
#include "src/net/weights/weight.hpp"

namespace infer::internal {

struct LayerWeights {
  const format::LayerSpec* spec;
  const Layer* layer;
  std::vector<Weight*> weights{};
  bool given = false;  // By a frozen filler, or in the Net that this one was cloned from.

  /// Whether the layer can run on them.
  bool IsGiven() const;
};

/// The weights of all of a Net's layers: who shares which, and which have been given values.
class WeightStore {
 public:
  /// `actor` and `device` are as for Weight, and `use_fillers` as in NetOptions.
  WeightStore(const Actor& actor, DeviceHandle& device, bool use_fillers)
      : actor_(actor), device_(device), use_fillers_(use_fillers) {}

  /// Takes charge of the next layer's weights. Both arguments must outlive the store.
  void AddLayer(const format::LayerSpec& spec, const Layer& layer);

  const std::vector<LayerWeights>& layers() const { return layers_; }

  /// For the error about missing weights: the last file, and its layers that no layer here took.
  void NoteFile(std::string origin, std::vector<std::string> unused);

  /// Lets `fill` write the weights of each layer that lacks them.
  void FillMissing(const std::function<void(const Shape&, std::span<float>)>& fill);

  /// Shares all of the weights of `source`, which has the same layers.
  void ShareFrom(WeightStore& source);

  /// Shares the weights that `source` has been given with the layers of the same name here. Changes
  /// nothing if one does not fit.
  void ShareByName(WeightStore& source);

  /// The layers in [first, end) that have neither loaded, written nor frozen weights.
  std::vector<std::string> Missing(std::size_t first, std::size_t end) const;

  /// Throws if there are any, unless fillers are to be used.
  void RequireGiven(std::size_t first, std::size_t end) const;

  /// Makes the constants current, and returns a number that changes whenever one of them does.
  unsigned Freeze();

  /// Null for a Blob that is no weight.
  std::shared_ptr<plan::Constant> constant(const Blob& blob) const;

  /// With shared weights counted once.
  std::size_t parameter_count() const;

 private:
  Weight& AddWeight(const format::WeightSpec& spec, Blob& blob, const Params& filler);

  const Actor& actor_;
  DeviceHandle& device_;
  bool use_fillers_;
  std::deque<Weight> weights_;
  std::vector<LayerWeights> layers_;
  std::map<std::string, Weight*> by_share_name_;
  std::map<const Blob*, Weight*> by_blob_;
  unsigned version_ = 0;
  std::string last_file_;
  std::vector<std::string> unused_in_last_file_;
};

}  // namespace infer::internal
