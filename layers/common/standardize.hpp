#pragma once

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers {

/// What the dialects of batch normalisation share: y = (x - mean) / sqrt(variance + eps) * scale +
/// bias for each channel, with statistics that are stored or else those of the batch at hand.
/// The first weight has one value for each channel.
class Standardize : public Lowered, public onnx::Exportable {
 public:
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;
  LayerTraits traits() const override { return {.form = LoweredIf(!uses_batch())}; }
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override;
  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override;

 protected:
  struct Channel {
    float mean = 0;
    float variance = 1;
    float eps = 0;
    float scale = 1;
    float bias = 0;
  };

  /// Its mean and variance are ignored if `uses_batch()`.
  virtual Channel Stored(int channel) const = 0;
  virtual bool uses_batch() const = 0;

  static int ChannelsOf(const Blob& blob) { return blob.num_axes() > 1 ? blob.shape(1) : 1; }
  float WeightAt(std::size_t index, int channel) const { return weight(index).cpu_data()[channel]; }
};

}  // namespace infer::layers
