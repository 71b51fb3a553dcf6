#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/sliding.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers {

/// What Convolution and Deconvolution share: `convolution_param`, the weights, the shapes, and the
/// walk over the weights, for any number of spatial axes.
///
/// Both relate a *fine* map, which the kernel slides over, to a *coarse* one, with a pixel for each
/// of its positions. Convolution goes from fine to coarse and Deconvolution back. The weights are
/// [coarse channel][fine channel within the group][kernel...] either way.
class FilterBank : public Builtin, public onnx::Exportable {
 public:
  /// Each bottom is filtered into the top with the same index.
  Arity arity() const override { return {.max_bottoms = Arity::kAny, .max_tops = Arity::kAny}; }

  void SetUp(Bottoms bottom) override;
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;
  LayerTraits traits() const override {
    const std::size_t most_axes = direction_ == Direction::kFineToCoarse ? 3 : 2;
    return {.form = LoweredIf(slides_.size() <= most_axes), .multiply_adds = multiply_adds_};
  }
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override;

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (slides_.size() > 3) throw plan::NoSuchForm("runtimes take at most three spatial axes");
    Lower(onnx, bottom, top);
  }

 protected:
  enum class Direction { kFineToCoarse, kCoarseToFine };

  FilterBank(const Params& layer, Direction direction);

  /// A convolution without groups, whose `params` give the window in fields of their own.
  FilterBank(Params params, std::span<const plan::Slide> slides);

 private:
  /// Empty without `bias_term`.
  std::span<const float> bias() const;

  void Filter(const Blob& bottom, Blob& top);

  Params params_;
  Direction direction_;
  bool implicitly_depthwise_ = false;
  int outputs_;
  int groups_ = 1;
  int axis_ = 1;
  bool has_bias_;
  int inputs_ = 0;
  std::vector<plan::Slide> slides_;  // One for each spatial axis.
  double multiply_adds_ = 0;
  std::vector<int> partners_;  // For each coarse pixel, the fine one under one tap, or -1.
  std::vector<float> row_;     // One float for each coarse pixel.
};

}  // namespace infer::layers
