#pragma once

#include <optional>
#include <vector>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers {

/// What PriorBox and PriorBoxClustered share: default boxes for each cell of a map (the first
/// bottom), as fractions of the picture (the second). The top's first channel holds their corners,
/// and its second their variances.
class Priors : public Lowered, public onnx::Exportable {
 public:
  struct Pair {
    float x = 0;
    float y = 0;
  };

  /// One of a cell's boxes.
  struct Prior {
    Pair size;     // In pixels.
    Pair offset;   // Of its centre within the cell, in steps.
    Pair shift{};  // Further, in pixels.
  };

  Arity arity() const override { return {.min_bottoms = 2}; }
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override;
  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override;

 protected:
  /// `params` is the `prior_box_param`.
  explicit Priors(const Params& params);

  /// Gives each cell a box of that size for each of the `offset` fields. With `and_lower`, each is
  /// followed by a copy that is centred on the cell's lower edge.
  void AddBoxes(Pair size, Pair shift, bool and_lower);
  void AddBoxes(Pair size) { AddBoxes(size, {0, 0}, false); }

  void ClipUnlessToldOtherwise() { clip_ = clip_.value_or(true); }

 private:
  /// The top's values, for the shapes of the last Reshape.
  std::vector<float> Boxes() const;

  std::optional<Pair> given_picture_;
  std::optional<Pair> given_step_;
  std::vector<Pair> offsets_;
  std::optional<bool> clip_;
  std::vector<float> variances_;
  std::vector<Prior> priors_;
  int rows_ = 0;
  int columns_ = 0;
  Pair picture_{};
};

}  // namespace infer::layers
