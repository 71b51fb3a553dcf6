#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "src/format/calibration.hpp"
#include "src/net/graph/wiring.hpp"
#include "src/net/weights/weight_store.hpp"
#include "src/plan/int8.hpp"

namespace infer::internal {

/// A layer or an input of a Net, as a calibration file knows it.
struct CalibrationEntry {
  format::CalibratedLayer layer;  // Without ranges.
  const Node* node;

  /// For each top, the memory that it is the last to write, or null.
  std::vector<const BlobMemory*> last_written;
};

/// In the order of the layers, without the Splits that Caffe inserts. The weights must be frozen.
std::vector<CalibrationEntry> CalibrationEntries(const Wiring& wiring, const WeightStore& weights);

/// A calibration, applied to one Net.
class Quantization {
 public:
  /// Which of the layers that the calibration allows run in int8.
  enum class Layers { kThoseThatGain, kAll };

  explicit Quantization(std::shared_ptr<const format::Calibration> calibration,
                        Layers layers = Layers::kThoseThatGain)
      : calibration_(std::move(calibration)), layers_(layers) {}

  const std::shared_ptr<const format::Calibration>& calibration() const { return calibration_; }

  /// Finds the entry of each layer, unless it has done so for this `version` of the weights. Throws
  /// if the calibration was made for another model, or for other weights.
  void Bind(const format::Model& model, const Wiring& wiring, const WeightStore& weights,
            unsigned version);

  // These need Bind.

  /// The ranges of what a blob holds before that layer, if they are known and `extent` has the
  /// blob's channels.
  std::shared_ptr<const ChannelRanges> RangesOf(const BlobMemory& memory, int before_layer,
                                                const plan::Extent& extent) const;

  /// For plan::Int8Setting. The back end has to outlive it.
  decltype(plan::Int8Setting::wants) Chooser(const plan::Backend& backend) const;

 private:
  struct Recorded {
    std::shared_ptr<const ChannelRanges> ranges;
    int layer = 0;  // The last to write the blob; -1 for an input.
  };

  std::shared_ptr<const format::Calibration> calibration_;
  Layers layers_;
  std::optional<unsigned> bound_version_;
  std::vector<Recorded> recorded_;  // By BlobMemory::index.
  std::vector<bool> allowed_;       // By layer.
};

}  // namespace infer::internal
