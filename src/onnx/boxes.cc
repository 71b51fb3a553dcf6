#include "src/onnx/boxes.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace infer::onnx {

namespace {

constexpr float kLowest = std::numeric_limits<float>::lowest();

// Boxes lie along the last of three axes.
Value Low(Value boxes) { return Part(boxes, 2, 0, 2); }
Value High(Value boxes) { return Part(boxes, 2, 2, 4); }

Value Regressed(Value boxes, Value deltas) {
  const Value low = Low(boxes);
  const Value high = High(boxes);
  const Value size = high - low;
  const Value middle = (low + high) * 0.5F;
  const Value centre = middle + Low(deltas) * size;
  const Value half = Op("Exp", {High(deltas)}) * size * 0.5F;
  return Concat({centre - half, centre + half}, 2);
}

std::vector<Value> Best(Value scores, int most, std::int64_t axis) {
  const Value all = Length(scores, static_cast<int>(axis));
  return Op(2, "TopK", {scores, most < 0 ? all : Op("Min", {all, Ints{most}})}, {{"axis", axis}});
}

/// As many candidates for each picture, by falling score. None of these arrays is ever empty, which
/// many runtimes could not handle.
struct Kept {
  Value indices;  // Rows of picture, class and box.
  Value scores;   // A column.
  Value boxes;
  Value valid;

  Value Column(int column) const {
    return Cast(Part(indices, 1, column, column + 1), Type::kFloat);
  }
};

/// `scores` is pictures x classes x boxes. `margin` counts towards the size of a box.
Kept Suppress(Value boxes, Value scores, const Suppression& by, float margin) {
  if (by.before >= 0) {
    const std::vector<Value> best = Best(scores, by.before, 2);
    const Value nothing = Op("Expand", {kLowest, Op("Shape", {scores})});
    scores = Op("ScatterElements", {nothing, best[1], best[0]}, {{"axis", std::int64_t{2}}});
  }
  // ONNX would turn a box that is inside out, whereas it has to overlap nothing.
  const Value low = Low(boxes);
  const Value areas =
      Concat({low, Op("Max", {low, margin == 0 ? High(boxes) : High(boxes) + margin})}, 2);
  const Value found = Op(
      "NonMaxSuppression",
      {areas, scores, Ints{by.after < 0 ? std::numeric_limits<int>::max() : by.after},
       Initializer::Of({1}, {std::min(by.overlap, 1.0F)}), Initializer::Of({1}, {by.least_score})});

  // One more row, which belongs to no picture.
  const Value all = Concat({found, Initializer{.dims = {1, 3}, .ints = {0, 0, 0}}});
  const Value owners = Concat({Gather(found, 0, 1), Ints{-1}});
  const Value is_own = Op("Equal", {Unsqueeze(Count(Length(scores, 0)), 1), owners});
  const std::vector<Value> best =
      Best(Op("Where", {is_own, Op("GatherND", {scores, all}), kLowest}), by.after, 1);
  const Value indices = Gather(all, Reshape(best[1], Ints{-1}));
  return {.indices = indices,
          .scores = Reshape(best[0], Ints{-1, 1}),
          .boxes = Op("GatherND", {boxes, Gather(indices, Ints{0, 2}, 1)}),
          .valid = Cast(Op("Greater", {Reshape(best[0], Ints{-1}), kLowest}), Type::kFloat)};
}

/// The `rows` for which `valid` is 1, or else those that stand for `nothing`.
Value ValidRows(Value rows, Value valid, const Operand& nothing, const Operand& its_length) {
  const Value none = Op("Sub", {1.0F, Op("ReduceMax", {valid})});
  const Value wanted = Concat({valid, Op("Expand", {none, its_length})});
  return Gather(Concat({rows, nothing}), Reshape(Op("NonZero", {wanted}), Ints{-1}));
}

}  // namespace

Value CellsOf(Value map) {
  const Value height = Length(map, 2);
  const Value width = Length(map, 3);
  const Value cells = Reshape(Count(height * width), Ints{-1, 1, 1});
  const Value rows = cells / width;
  return Cast(Concat({cells - rows * width, rows}, 2), Type::kFloat);
}

Value DetectionRows(Value offsets, Value scores, Value priors, int classes, int background,
                    const internal::PriorCoding& coding, const Suppression& suppression) {
  using Code = internal::PriorCoding::Code;
  const auto channel = [&](int index) {
    return Reshape(Part(Part(priors, 0, 0, 1), 1, index, index + 1), Ints{1, -1, 4});
  };
  const Value defaults = channel(0);
  Value deltas = Reshape(offsets, Ints{0, -1, 4});
  if (!coding.variance_encoded) deltas = deltas * channel(1);
  if (coding.code == Code::kCornerSize) {
    const Value high = High(defaults);
    const Value size = high - Low(defaults);
    deltas = deltas * Concat({size, size}, 2);
  }
  Value boxes = coding.code == Code::kCenterSize ? Regressed(defaults, deltas) : defaults + deltas;
  if (coding.clip) boxes = Op("Clip", {boxes, 0.0F, 1.0F});

  Ints labels;
  for (int label = 0; label < classes; ++label) {
    if (label != background) labels.push_back(label);
  }
  const Value by_class =
      Gather(Transpose(Reshape(scores, Ints{0, -1, classes}), {0, 2, 1}), labels, 1);
  const Kept kept = Suppress(boxes, by_class, suppression, 0);
  const Value picture = kept.Column(0);
  const Value label = Cast(Op("Gather", {labels, Part(kept.indices, 1, 1, 2)}), Type::kFloat);
  const Value rows = Concat({picture, label, kept.scores, kept.boxes}, 1);

  // TopK keeps the order of equals, so within a class the scores still fall.
  const Value keys = Reshape(picture * static_cast<float>(classes) + label, Ints{-1});
  const Value order = Op(2, "TopK", {keys, Length(keys, 0)}, {{"largest", std::int64_t{0}}})[1];
  const Value pictures = Length(offsets, 0);
  const Value nothing =
      Op("Pad", {Cast(Unsqueeze(Count(pictures), 1), Type::kFloat), Ints{0, 0, 0, 6}, -1.0F});
  const Value sorted = Gather(rows, order);
  return Op("Unsqueeze",
            {ValidRows(sorted, Gather(kept.valid, order), nothing, pictures), Ints{0, 1}});
}

Value ProposalRows(Value scores, Value deltas, Value info, std::span<const internal::Box> anchors,
                   float stride, float min_size, const Suppression& suppression) {
  std::vector<float> corners;
  for (const internal::Box& box : anchors)
    corners.insert(corners.end(), {box.left, box.top, box.right, box.bottom});
  const std::int64_t count = std::ssize(anchors);
  const Value shifts = CellsOf(scores) * stride;
  const Value placed =
      Reshape(Concat({shifts, shifts}, 2) + Initializer::Of({count, 4}, corners), Ints{1, -1, 4});
  const Value free = Regressed(placed, Reshape(Transpose(deltas, {0, 2, 3, 1}), Ints{0, -1, 4}));

  // Each picture's height, width and scale. The corners name pixels.
  const Value frames = Reshape(info, Concat({Length(scores, 0), Ints{1, -1}}));
  const Value boxes =
      Op("Max", {Op("Min", {free, Gather(frames, Ints{1, 0, 1, 0}, 2) - 1.0F}), 0.0F});
  const Value high = High(boxes);
  const Value side = Op("ReduceMin", {high - Low(boxes) + 1.0F}, {{"axes", Ints{2}}});
  const Value too_small = Op("Less", {side, Part(frames, 2, 2, 3) * min_size});
  const Value foreground =
      Reshape(Transpose(Part(scores, 1, count, 2 * count), {0, 2, 3, 1}), Ints{0, -1, 1});
  const Value eligible = Transpose(Op("Where", {too_small, kLowest, foreground}), {0, 2, 1});

  const Kept kept = Suppress(boxes, eligible, suppression, 1);
  return ValidRows(Concat({kept.Column(0), kept.boxes, kept.scores}, 1), kept.valid,
                   Initializer::Of({1, 6}, std::vector<float>(6)), Ints{1});
}

}  // namespace infer::onnx
