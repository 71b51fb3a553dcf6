#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "layers/common/box_deltas.hpp"
#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::box_group_output {
namespace {

/// The anchors of one map, each as a width and a height in pixels.
struct Group {
  float stride;
  std::vector<float> widths;
  std::vector<float> heights;

  explicit Group(const Params& params)
      : stride(static_cast<float>(ReadAtLeast(params, "stride", 1))),
        widths(ReadPositives(params, "field_w")),
        heights(ReadPositives(params, "field_h")) {
    if (widths.empty() || widths.size() != heights.size())
      params.Fail("field_w", R"(it needs one or more "field_w", and a "field_h" for each)");
  }

  int anchors() const { return static_cast<int>(widths.size()); }
};

/// Cascade R-CNN's region proposals. The bottoms are pairs of probabilities and deltas, one pair
/// for each `box_group_param`, in which each picture has an entry of the batch for each anchor. The
/// top has rows of picture, left, top, right, bottom. A second top has the same with the scores.
class BoxGroupOutput final : public Builtin {
 public:
  explicit BoxGroupOutput(const Params& layer) : coding_(layer) {
    const Params params = layer.block("box_group_output_param");
    for (const Params& group : params.blocks("box_group_param")) groups_.emplace_back(group);
    if (groups_.empty()) params.Fail("box_group_param", R"("box_group_param" is required)");
    least_score_ = params.get("fg_thr", 0.0F);
    overlap_ = ReadOverlap(params, "iou_thr", 0.5F);
    const auto measure = params.get<std::string>("nms_type", "IOU");
    if (measure != "IOU" && measure != "IOMU" && measure != "IOFU")
      params.Fail("nms_type",
                  fmt::format(R"("nms_type" must be "IOU", "IOMU" or "IOFU", not "{}")", measure));
    divisor_ = measure == "IOU"    ? Divisor::kUnion
               : measure == "IOMU" ? Divisor::kSmaller
                                   : Divisor::kBetter;
    most_shift_ = 1 / ReadPositive(params, "field_xyr", 2);
    most_growth_ = std::log(ReadPositive(params, "field_whr", 2));
    before_nms_ = ReadAtLeast(params, "max_nms_num", 0, 0);
    after_nms_ = ReadAtLeast(params, "max_post_nms_num", 0, 0);
    min_size_ = params.get("min_size", 15.0F);
  }

  Arity arity() const override {
    return {.min_bottoms = 2 * static_cast<int>(groups_.size()), .max_tops = 2};
  }

  void Reshape(Bottoms bottom, Tops top) override {
    pictures_ = bottom[0]->num() / groups_[0].anchors();
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const Blob& scores = *bottom[2 * i];
      const Blob& deltas = *bottom[2 * i + 1];
      RequireFourAxes(scores);
      const int entries = internal::CheckedLength(std::int64_t{pictures_} * groups_[i].anchors());
      if (scores.num() == entries && scores.channels() > 0 &&
          deltas.shape() == Shape{entries, 4, scores.height(), scores.width()}) {
        continue;
      }
      throw Error(
          fmt::format("{} pictures with {} anchors need {} maps of probabilities, and as many of 4 "
                      "deltas, not the shapes {} and {}",
                      pictures_, groups_[i].anchors(), entries, Dimensions(scores.shape()),
                      Dimensions(deltas.shape())));
    }
    for (std::size_t i = 0; i < top.size(); ++i) top[i]->Reshape(1, i == 0 ? 5 : 6, 1, 1);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    rows_.clear();
    for (int picture = 0; picture < pictures_; ++picture) {
      boxes_.clear();
      candidates_.clear();
      for (std::size_t i = 0; i < groups_.size(); ++i)
        FindCandidates(groups_[i], *bottom[2 * i], *bottom[2 * i + 1], picture);
      Suppress(picture);
    }
    for (std::size_t i = 0; i < top.size(); ++i) {
      const int length = i == 0 ? 5 : 6;
      top[i]->Reshape(internal::CheckedLength(std::max<std::int64_t>(std::ssize(rows_), 1)), length,
                      1, 1);
      float* y = top[i]->mutable_cpu_data();
      for (const Row& row : rows_) y = std::copy_n(row.begin(), length, y);
      // Later layers cannot do without a region, so the fork makes one up, but gives it no score.
      if (rows_.empty()) std::copy_n((i == 0 ? Row{0, 1, 1, 10, 10} : Row{}).begin(), length, y);
    }
  }

 private:
  using Row = std::array<float, 6>;

  /// What the area that two boxes share is divided by.
  enum class Divisor { kUnion, kSmaller, kBetter };

  void FindCandidates(const Group& group, const Blob& scores, const Blob& deltas,
                      std::ptrdiff_t picture) {
    const int width = scores.width();
    const std::ptrdiff_t cells = scores.count(2);
    for (int anchor = 0; anchor < group.anchors(); ++anchor) {
      const std::ptrdiff_t entry = picture * group.anchors() + anchor;
      const float* background = scores.cpu_data() + entry * scores.count(1);
      const float* coded = deltas.cpu_data() + entry * deltas.count(1);
      for (int cell = 0; cell < cells; ++cell) {
        const float score = 1 - background[cell];
        if (!(score >= least_score_)) continue;
        std::array<float, 4> change = coding_.Decode(coded + cell, cells);
        for (int i = 0; i < 4; ++i) {
          const float most = i < 2 ? most_shift_ : most_growth_;
          change[i] = std::min(most, std::max(-most, change[i]));
        }
        const auto [row, column] = std::pair(cell / width, cell % width);
        const Box free = Box::Around((column + 0.5F) * group.stride, (row + 0.5F) * group.stride,
                                     group.widths[anchor], group.heights[anchor])
                             .Regressed(change)
                             .Extended(-1);
        const Box box{std::max(free.left, 0.0F), std::max(free.top, 0.0F),
                      std::min(free.right, width * group.stride),
                      std::min(free.bottom, scores.height() * group.stride)};
        if (box.width() + 1 >= min_size_ && box.height() + 1 >= min_size_) {
          candidates_.push_back({score, static_cast<int>(boxes_.size())});
          boxes_.push_back(box);
        }
      }
    }
  }

  float Overlap(const Box& better, const Box& other) const {
    const Box both{std::max(better.left, other.left), std::max(better.top, other.top),
                   std::min(better.right, other.right), std::min(better.bottom, other.bottom)};
    if (both.width() < 0 || both.height() <= 0) return 0;
    const float shared = PixelArea(both);
    const float first = PixelArea(better);
    const float second = PixelArea(other);
    if (divisor_ == Divisor::kUnion) return shared / (first + second - shared);
    return shared / (divisor_ == Divisor::kSmaller ? std::min(first, second) : first);
  }

  void Suppress(int picture) {
    KeepBest(candidates_, before_nms_ > 0 ? before_nms_ : -1);
    kept_.clear();
    for (const auto [score, index] : candidates_) {
      const Box& box = boxes_[index];
      const auto hides = [&](const Box& kept) { return Overlap(kept, box) > overlap_; };
      if (std::ranges::any_of(kept_, hides)) continue;
      kept_.push_back(box);
      rows_.push_back(
          {static_cast<float>(picture), box.left, box.top, box.right, box.bottom, score});
      if (std::ssize(kept_) == after_nms_) break;
    }
  }

  DeltaCoding coding_;
  std::vector<Group> groups_;
  float least_score_;
  float overlap_;
  Divisor divisor_;
  float most_shift_;   // In widths and heights of the anchor.
  float most_growth_;  // As a logarithm.
  int before_nms_;     // Of these two, 0 means all.
  int after_nms_;
  float min_size_;
  int pictures_ = 0;

  // Kept for their memory.
  std::vector<Box> boxes_;
  std::vector<Candidate> candidates_;
  std::vector<Box> kept_;
  std::vector<Row> rows_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<BoxGroupOutput>("BoxGroupOutput"); }

}  // namespace infer::layers::box_group_output
