#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "src/gpu/layer_queue.hpp"
#include "src/onnx/boxes.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::proposal {
namespace {

/// The defaults are those that py-faster-rcnn tests with.
struct Settings {
  float stride = 16;
  float base_size = 16;
  float min_size = 16;
  std::vector<float> ratios = {0.5F, 1, 2};
  std::vector<float> scales = {8, 16, 32};
  int before_nms = 6000;  // Of these two, zero or less means all.
  int after_nms = 300;
  float overlap = 0.7F;
};

Settings ReadProposal(const Params& params) {
  const Settings usual;
  return {.stride = ReadPositive(params, "feat_stride", usual.stride),
          .base_size = ReadPositive(params, "base_size", usual.base_size),
          .min_size = params.get("min_size", usual.min_size),
          .ratios = ReadPositives(params, "ratio", usual.ratios),
          .scales = ReadPositives(params, "scale", usual.scales),
          .before_nms = params.get("pre_nms_topn", usual.before_nms),
          .after_nms = params.get("post_nms_topn", usual.after_nms),
          .overlap = ReadOverlap(params, "nms_thresh", usual.overlap)};
}

/// A YAML map of numbers and [lists] is protobuf text, but for quotes, braces and Python's tuples.
Params ParseYaml(std::string text) {
  constexpr std::string_view kTag = "!!python/tuple";
  for (auto at = text.find(kTag); at != std::string::npos; at = text.find(kTag, at))
    text.erase(at, kTag.size());
  std::erase_if(text, [](char c) { return c == '\'' || c == '"' || c == '{' || c == '}'; });
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  return Params::Parse(text, "param_str");
}

Settings ReadPython(const Params& params) {
  const auto module = params.require<std::string>("module");
  const auto name = params.require<std::string>("layer");
  if (!("." + module).ends_with(".rpn.proposal_layer") || name != "ProposalLayer") {
    params.Fail("module",
                fmt::format(R"(cannot run the Python class "{}" of module "{}": only Faster )"
                            "R-CNN's ProposalLayer is built in. Remove the layer, or write it in "
                            "C++ as a plug-in",
                            name, module));
  }
  params.Ignore({"share_in_parallel"});
  const auto text = params.get<std::string>("param_str", "");
  try {
    const Params yaml = ParseYaml(text);
    Settings settings;
    settings.stride = ReadPositive(yaml, "feat_stride", settings.stride);
    settings.ratios = ReadPositives(yaml, "ratios", settings.ratios);
    settings.scales = ReadPositives(yaml, "scales", settings.scales);
    yaml.RejectUnread();
    return settings;
  } catch (const Error& error) {
    params.Fail("param_str", error.what());
  }
}

/// The anchors of the map's first cell. Each reaches to the far edge of its last pixel.
std::vector<Box> Anchors(const Settings& settings) {
  const double base = settings.base_size;
  std::vector<Box> anchors;
  for (const float ratio : settings.ratios) {
    // Halves go to the even neighbour, as in NumPy.
    const double width = std::nearbyint(std::sqrt(base * base / ratio));
    const double height = std::nearbyint(width * ratio);
    for (const float scale : settings.scales)
      anchors.push_back(Box::Around(base / 2, base / 2, width * scale, height * scale));
  }
  return anchors;
}

/// Faster R-CNN's regions. From each anchor's scores and deltas, and each picture's height, width
/// and scale, it makes rows of picture, left, top, right, bottom. A second top gets their scores.
class Proposal final : public Builtin, public onnx::Exportable {
 public:
  explicit Proposal(const Params& layer) : Proposal(ReadProposal(layer.block("proposal_param"))) {}
  explicit Proposal(Settings settings)
      : settings_(std::move(settings)), anchors_(Anchors(settings_)) {}

  Arity arity() const override { return {.min_bottoms = 3, .max_tops = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& scores = *bottom[0];
    const int anchors = internal::CheckedLength(4 * std::ssize(anchors_)) / 4;
    const auto check = [&](const Blob& blob, const char* what, int each) {
      const Shape wanted = {scores.num(), each * anchors, scores.height(), scores.width()};
      if (blob.shape() == wanted) return;
      throw Error(fmt::format("the {} must have shape {} ({} for each of {} anchors), not {}", what,
                              Dimensions(wanted), each, anchors, Dimensions(blob.shape())));
    };
    check(scores, "scores", 2);
    check(*bottom[1], "deltas", 4);
    const Blob& info = *bottom[2];
    if (info.count() / 3 < scores.num() || (scores.num() > 1 && info.shape(0) != scores.num())) {
      throw Error(fmt::format(
          "the third bottom must hold each picture's height, width and scale as {}x3, not {}",
          scores.num(), Dimensions(info.shape())));
    }
    ShapeTops(top, 1);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    rows_.clear();
    scores_.clear();
    for (int picture = 0; picture < bottom[0]->num(); ++picture) {
      FindCandidates(bottom, picture);
      Suppress(picture);
    }
    if (scores_.empty()) return GiveNothing(top);
    ShapeTops(top, static_cast<int>(scores_.size()));
    std::ranges::copy(rows_, top[0]->mutable_cpu_data());
    if (top.size() == 2) std::ranges::copy(scores_, top[1]->mutable_cpu_data());
  }

  /// There is a list for each picture. Only their lengths come back to the host.
  bool Enqueue(Bottoms bottom, Tops top, gpu::LayerQueue& queue) override {
    const int pictures = bottom[0]->num();
    std::vector<internal::ProposalFrame> frames(pictures);
    for (int picture = 0; picture < pictures; ++picture) frames[picture] = FrameOf(bottom, picture);
    if (bottom[0]->count() == 0) {
      GiveNothing(top);
      return true;
    }
    const gpu::AnchorGrid grid{.anchors_in_cell = static_cast<int>(anchors_.size()),
                               .cells = bottom[0]->count(2),
                               .width = bottom[0]->width(),
                               .stride = settings_.stride,
                               .anchors = queue.Upload<Box>(anchors_),
                               .deltas = bottom[1]->gpu_data(),
                               .frames = queue.Upload<internal::ProposalFrame>(frames)};
    const int length = grid.anchors_in_cell * grid.cells;
    const int candidates = Limited(length, settings_.before_nms > 0 ? settings_.before_nms : -1);
    const int most = Limited(candidates, settings_.after_nms > 0 ? settings_.after_nms : -1);

    auto* scores = queue.Scratch<float>(std::size_t{1} * pictures * length);
    queue.Launch(gpu::ProposalScoresKernel{pictures * length, grid, settings_.min_size,
                                           bottom[0]->gpu_data(), scores});
    const gpu::SelectKernel selection =
        queue.Select({.count = pictures, .length = length, .most = candidates, .scores = scores});
    Box* boxes = queue.Scratch<Box>(std::size_t{1} * pictures * candidates);
    queue.Launch(gpu::ProposalBoxesKernel{pictures * candidates, selection, grid, boxes});
    const gpu::SuppressKernel suppression = queue.Suppress(
        {pictures, candidates, most, {settings_.overlap}, kLastPixel, boxes, selection.found});

    const std::vector<int> first_rows = queue.FirstRows(suppression);
    if (first_rows.back() == 0) {
      GiveNothing(top);
      return true;
    }
    ShapeTops(top, first_rows.back());
    queue.Launch(gpu::RowsKernel{pictures * most, selection, suppression,
                                 queue.Upload<int>(first_rows), /*labelled=*/false,
                                 gpu::LayerQueue::Output(*top[0]),
                                 top.size() == 2 ? gpu::LayerQueue::Output(*top[1]) : nullptr});
    return true;
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const onnx::Value scores = onnx.Use(bottom[0]);
    const onnx::Value deltas = onnx.Use(bottom[1]);
    const onnx::Value rows = ProposalRows(
        scores, deltas, onnx.Use(bottom[2]), anchors_, settings_.stride, settings_.min_size,
        {std::numeric_limits<float>::lowest(), settings_.before_nms > 0 ? settings_.before_nms : -1,
         settings_.overlap, settings_.after_nms > 0 ? settings_.after_nms : -1});
    top[0] = onnx.Result(Part(rows, 1, 0, 5), {onnx.OpenRows(), 5});
    if (top.size() == 2) top[1] = onnx.Result(Part(rows, 1, 5, 6), {onnx.OpenRows(), 1});
  }

 private:
  /// The corners name pixels, and the last ones count towards the area.
  static constexpr float kLastPixel = 1;

  static void ShapeTops(Tops top, int regions) {
    top[0]->Reshape({regions, 5});
    if (top.size() == 2) top[1]->Reshape({regions, 1});
  }

  /// One row of zeros, since later layers, and the programs that read them, cannot do with none.
  static void GiveNothing(Tops top) {
    ShapeTops(top, 1);
    for (Blob* blob : top) std::ranges::fill(blob->mutable_cpu_span(), 0.0F);
  }

  static internal::ProposalFrame FrameOf(Bottoms bottom, std::ptrdiff_t picture) {
    const float* info = bottom[2]->cpu_data() + picture * (bottom[2]->count() / bottom[0]->num());
    if (!std::all_of(info, info + 3, [](float value) { return std::isfinite(value); })) {
      throw Error(
          fmt::format("picture {} has height {}, width {} and scale {}, which must be finite",
                      picture, info[0], info[1], info[2]));
    }
    return {info[0], info[1], info[2]};
  }

  void FindCandidates(Bottoms bottom, std::ptrdiff_t picture) {
    const internal::ProposalFrame frame = FrameOf(bottom, picture);
    const int width = bottom[0]->width();
    const std::ptrdiff_t cells = bottom[0]->count(2);
    const std::ptrdiff_t anchors = std::ssize(anchors_);
    // The first half of the scores is for the background.
    const float* scores = bottom[0]->cpu_data() + (2 * picture + 1) * anchors * cells;
    const float* deltas = bottom[1]->cpu_data() + 4 * picture * anchors * cells;
    boxes_.clear();
    candidates_.clear();
    for (int cell = 0; cell < cells; ++cell) {
      const auto [row, column] = std::pair(cell / width, cell % width);
      const float x = column * settings_.stride;
      const float y = row * settings_.stride;
      for (int a = 0; a < anchors; ++a) {
        const Box box = frame.Decode(anchors_[a].Moved(x, y), deltas + a * cells * 4 + cell, cells);
        const float score = scores[a * cells + cell];
        if (frame.IsLargeEnough(box, settings_.min_size) && !std::isnan(score)) {
          candidates_.push_back({score, static_cast<int>(boxes_.size())});
          boxes_.push_back(box);
        }
      }
    }
  }

  void Suppress(int picture) {
    KeepBest(candidates_, settings_.before_nms > 0 ? settings_.before_nms : -1);
    suppressor_.Restart({settings_.overlap});
    for (const auto [score, index] : candidates_) {
      const Box& box = boxes_[index];
      if (!suppressor_.Admit(box.Extended(kLastPixel))) continue;
      Add(picture, box, score);
      if (suppressor_.kept() == settings_.after_nms) break;
    }
  }

  void Add(int picture, const Box& box, float score) {
    rows_.insert(rows_.end(),
                 {static_cast<float>(picture), box.left, box.top, box.right, box.bottom});
    scores_.push_back(score);
  }

  Settings settings_;
  std::vector<Box> anchors_;

  // Kept for their memory.
  std::vector<Box> boxes_;
  std::vector<Candidate> candidates_;
  Suppressor suppressor_;
  std::vector<float> rows_;
  std::vector<float> scores_;
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<Proposal>("Proposal");
  registry.factories["Python"] = [](const Params& layer) {
    return std::make_unique<Proposal>(ReadPython(layer.block("python_param")));
  };
}

}  // namespace infer::layers::proposal
