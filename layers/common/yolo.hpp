#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers {

/// What the last layers of YOLO v2 and v3 share. Each bottom is a map on which each anchor has the
/// channels x, y, width, height, objectness, and one for each class. The top has SSD's rows of
/// picture, class (from 1), score, left, top, right, bottom: by picture, and then by falling score.
/// Boxes suppress each other whatever their classes. With nothing found, each picture has a row of
/// -1.
class YoloOutput : public Builtin {
 public:
  Arity arity() const override { return {.max_bottoms = Arity::kAny}; }
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;

 protected:
  /// The channels of one anchor in one cell.
  struct Prediction {
    const float* first;
    std::ptrdiff_t step;

    float operator[](int channel) const { return first[channel * step]; }
    float objectness() const { return Sigmoid((*this)[4]); }
    float logit(int label) const { return (*this)[5 + label]; }
  };

  struct Size {
    float width;
    float height;
  };

  /// `num_box` is `anchors` by default.
  YoloOutput(const Params& params, int anchors);

  static float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

  /// How many of the bottoms are maps.
  virtual std::size_t CountMaps(Bottoms bottom) const = 0;

  /// In cells of that map.
  virtual Size AnchorSize(std::size_t map, int anchor) const = 0;

  /// Appends the classes that score high enough.
  virtual void Classify(const Prediction& prediction, std::vector<Candidate>& classes) const = 0;

  /// From the pairs of `biases`.
  Size Bias(std::size_t pair) const { return {biases_[2 * pair], biases_[2 * pair + 1]}; }
  int pairs() const { return static_cast<int>(biases_.size() / 2); }

  int classes() const { return classes_; }
  int anchors() const { return anchors_; }
  float least_score() const { return least_score_; }

 private:
  struct Detection {
    Box box;
    int label;
  };

  void FindCandidates(const Blob& blob, std::size_t map, std::ptrdiff_t picture);

  int classes_;
  int anchors_;
  float least_score_;
  float overlap_;
  std::vector<float> biases_;

  // Kept for their memory.
  std::vector<Candidate> candidates_;
  std::vector<Detection> detections_;
  Suppressor suppressor_;
  std::vector<float> rows_;
};

}  // namespace infer::layers
