#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/layer.hpp"
#include "src/format/lazy_file.hpp"
#include "src/format/model.hpp"
#include "src/net/weight.hpp"

namespace infer::internal {

/// The weights of all of a Net's layers: who shares which, and which have been given values.
class WeightStore {
 public:
  explicit WeightStore(Runtime& runtime) : runtime_(runtime) {}

  /// Takes charge of the next layer's weights. Both arguments must outlive the store.
  void AddLayer(const format::LayerSpec& spec, const Layer& layer);

  /// Loads a caffemodel that errors call `origin`. Changes nothing if the file does not fit.
  void Load(std::string_view bytes, const std::string& origin);
  void Load(const std::filesystem::path& file);

  /// Lets `fill` write the weights of each layer that lacks them.
  void FillMissing(const std::function<void(const Shape&, std::span<float>)>& fill);

  /// Shares all of the weights of `source`, which has the same layers.
  void ShareFrom(WeightStore& source);

  /// Shares the weights that `source` has been given with the layers of the same name here. Changes
  /// nothing if one does not fit.
  void ShareByName(WeightStore& source);

  /// As a caffemodel.
  void Save(const std::string& net_name, const std::filesystem::path& file);

  /// The layers in [first, end) that have neither loaded, written nor frozen weights.
  std::vector<std::string> Missing(std::size_t first, std::size_t end) const;

  /// Throws if there are any, unless fillers are to be used.
  void RequireGiven(std::size_t first, std::size_t end) const;

  /// Makes the constants current, and returns a number that changes whenever one of them does.
  unsigned Settle();

  std::shared_ptr<plan::Constant> constant(const Blob& blob) const;

  /// With shared weights counted once.
  std::size_t parameter_count() const;

 private:
  struct Held {
    Held(Blob& blob, Runtime& runtime, bool lendable) : weight(blob, runtime, lendable) {}

    Weight weight;
    bool loaded = false;
  };

  struct LayerWeights {
    const format::LayerSpec* spec;
    const Layer* layer;
    std::vector<Held*> held{};
    bool given = false;  // By a frozen filler, or in the Net that this one was cloned from.

    bool IsGiven() const;
  };

  /// Finds the layer here for each layer of a file, or of another Net, in turn.
  class Takers;

  Held& Hold(const format::WeightSpec& spec, Blob& blob, bool builtin);

  /// If there is a `file`, `bytes` are its own, and have been skimmed.
  void Load(std::string_view bytes, const std::string& origin, const format::LazyFile* file);

  Runtime& runtime_;
  std::deque<Held> held_;
  std::vector<LayerWeights> layers_;
  std::map<std::string, Held*> by_share_name_;
  std::map<const Blob*, Held*> by_blob_;
  unsigned version_ = 0;
  std::string last_file_;
  std::vector<std::string> unused_in_last_file_;
};

}  // namespace infer::internal
