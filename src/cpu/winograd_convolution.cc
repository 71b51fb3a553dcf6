#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "src/core/allocate.hpp"
#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"
#include "src/cpu/space_to_depth.hpp"
#include "src/cpu/winograd.hpp"
#include "src/cpu/winograd_tiles.hpp"

namespace infer::cpu {
namespace {

/// The fewest groups that divide all of them evenly, and have channels enough to be worth a call of
/// the transforms.
int GroupsInSection(int groups, int depth) {
  constexpr int kLeastChannels = 64;
  int some = std::min(CeilDiv(kLeastChannels, depth), groups);
  while (groups % some != 0) ++some;
  return some;
}

/// Convolution in three phases: transform tiles of the input; at each of a tile's points, multiply
/// all tiles by that point's weights; transform the products into the output. Groups do not depend
/// on each other, so equal *sections* of them go through the phases by themselves.
class WinogradConvolution final : public Step {
 public:
  WinogradConvolution(const Task& task, const WinogradKernels& transforms)
      : Step(task),
        transforms_(transforms),
        cells_(convolution(), in()),
        filters_(task),
        depth_(cells_.channels() / convolution().groups),
        groups_(GroupsInSection(convolution().groups, depth_)),
        sections_(convolution().groups / groups_),
        panels_(filters_.CutIntoPanels()),
        section_panels_(static_cast<int>(panels_.size()) / sections_),
        points_(transforms.points()),
        tiles_(task, transforms),
        in_stride_(RoundUp<std::size_t>(channels(), kernels().lanes)),
        out_stride_(panels_.back().end() / sections_),
        zeros_(in().c),
        prefetches_inputs_(cells_.is_identity() && ExceedsCache(in())),
        prefetches_outputs_(ExceedsCache(out())) {
    // A block should stay in L2 from phase to phase, but each block fetches all the weights anew.
    const std::size_t l2 = task.machine.l2_bytes;
    const std::size_t tile_bytes = sizeof(float) * points_ * (in_stride_ + out_stride_);
    const std::size_t weight_bytes = sizeof(float) * section_weights();
    const std::size_t least = weight_bytes > 4 * l2 ? 56 : 24;
    blocks_ = CeilDiv(tiles_.count(),
                      static_cast<int>(std::clamp<std::size_t>(l2 / 2 / tile_bytes, least, 96)));
    // With too few blocks to go round, all threads work on one, a phase at a time. Its tiles then
    // pass from core to core, which pays only if that saves each from fetching many weights.
    const int parts = sections_ >= 2 * threads() ? 1 : threads() / std::gcd(threads(), sections_);
    const bool can_part =
        tiles_.count() >= 4 * parts && weight_bytes * parts <= 3 * tile_bytes * tiles_.count();
    together_ = !can_part && 2 * sections_ <= threads() && blocks_ * sections_ < 2 * threads();
    if (can_part || blocks_ >= parts) blocks_ = RoundUp(blocks_, parts);
    if (together_) blocks_ = 1;
    block_tiles_ = CeilDiv(tiles_.count(), blocks_);
  }

  std::string method() const override {
    return fmt::format("winograd {}x{}", tiles_.height(), tiles_.width());
  }

  std::size_t thread_scratch() const override { return together_ ? 0 : block_floats(); }
  std::size_t shared_scratch() const override { return together_ ? block_floats() : 0; }

  void Prepare(internal::ThreadPool& pool) override {
    filters_.Pack(method(), sections_ * section_weights(), [&](float* packed) {
      const auto buffers = internal::AllocateFloats(pool.threads() * filters_.read_floats());
      pool.ForEach(static_cast<int>(panels_.size()), [&](int i, int thread) {
        PackPanel(panels_[i], buffers.get() + thread * filters_.read_floats(),
                  packed + i / section_panels_ * section_weights() +
                      panels_[i % section_panels_].offset * depth_);
      });
    });
  }

  void Run(const Context& context) const override {
    const Source source = context.source(in());
    const Sink whole = ConvolutionSink(context, task());
    if (!together_) {
      context.pool.ForEach(blocks_ * sections_, [&](int index, int thread) {
        const Block block =
            OpenBlock(index / sections_, index % sections_, context.scratch(thread));
        TransformInputs(block, {0, block.tiles}, source);
        MultiplyAndPrefetch(block, source, whole);
        TransformOutputs(block, {0, block.tiles}, whole);
      });
      return;
    }
    for (int section = 0; section < sections_; ++section) {
      const Block block = OpenBlock(0, section, context.shared_scratch);
      context.ForRanges(tiles_.count(), std::int64_t{points_} * channels(),
                        [&](Range tiles, int) { TransformInputs(block, tiles, source); });
      context.ForRanges(points_ * section_panels_, std::int64_t{tiles_.count()} * channels(),
                        [&](Range range, int) { Multiply(block, range); });
      context.ForRanges(tiles_.count(), std::int64_t{points_} * out().c / sections_,
                        [&](Range tiles, int) { TransformOutputs(block, tiles, whole); });
    }
  }

 private:
  /// Consecutive tiles of one section, and their scratch memory.
  struct Block {
    int section;
    int first;
    int tiles;
    float* inputs;        // [point][tile][channel]
    float* products;      // Likewise.
    const float** table;  // Each tile's inputs at point 0.
  };

  const plan::Convolution& convolution() const { return task().as<plan::Convolution>(); }

  bool ExceedsCache(const Operand& value) const {
    return value.bytes() / threads() > task().machine.l2_bytes / 2;
  }

  /// The transformed inputs of a section.
  int channels() const { return groups_ * depth_; }
  std::size_t section_weights() const { return points_ * point_weights(); }

  /// Both are an odd number of cache lines, so that points do not compete for one set of the cache.
  std::size_t point_weights() const { return RoundUp<std::size_t>(out_stride_ * depth_, 32) + 16; }
  std::size_t plane(std::size_t stride) const {
    return RoundUp<std::size_t>(block_tiles_ * stride, 32) + 16;
  }

  std::size_t block_floats() const {
    const std::size_t table = kFloatsInPointer * block_tiles_;
    return RoundUp<std::size_t>(points_ * (plane(in_stride_) + plane(out_stride_)) + table, 32);
  }

  Block OpenBlock(int index, int section, float* scratch) const {
    float* products = scratch + points_ * plane(in_stride_);
    const Range tiles = Range::Chunk(tiles_.count(), blocks_, index);
    return {section,      tiles.begin,
            tiles.size(), scratch,
            products,     reinterpret_cast<const float**>(products + points_ * plane(out_stride_))};
  }

  Source SectionOf(Source source, const Block& block) const {
    return source.From(0, std::ptrdiff_t{block.section} * channels());
  }

  void TransformInputs(const Block& block, Range tiles, Source source) const {
    alignas(64) float copies[winograd::kMaxPoints][SpaceToDepth::kPitch];
    const float* pixels[winograd::kMaxPoints];
    std::ranges::copy(copies, pixels);
    for (int tile = tiles.begin; tile < tiles.end; ++tile) {
      if (cells_.is_identity()) {
        tiles_.Locate(block.first + tile, SectionOf(source, block), zeros_.data(), pixels);
      } else {
        const auto [picture, y, x] = tiles_.CornerOf(block.first + tile);
        cells_.Copy(source.From(picture * in().area()), y, x, transforms_.side(), copies[0]);
      }
      float* transformed = block.inputs + tile * in_stride_;
      transforms_.input(pixels, channels(), transformed, plane(in_stride_));
      block.table[tile] = transformed;
    }
  }

  /// `range` counts the panels of point 0, then those of point 1, and so on.
  void Multiply(const Block& block, Range range) const {
    const float* weights = filters_.packed() + block.section * section_weights();
    for (int i = range.begin; i < range.end; ++i) {
      const int point = i / section_panels_;
      const Panel& panel = panels_[i % section_panels_];
      const auto shift = static_cast<std::ptrdiff_t>(point * plane(in_stride_) + panel.first_input);
      kernels().product({.in = {block.table, shift, block.tiles, 1, depth_},
                         .weights = weights + point * point_weights() + panel.offset * depth_,
                         .columns = panel.width,
                         .scale = nullptr,
                         .sink = {block.products + point * plane(out_stride_) + panel.offset,
                                  static_cast<std::ptrdiff_t>(out_stride_)}});
    }
  }

  /// The transforms are too short to hide memory latency. So between its products, a block
  /// prefetches its own outputs and the inputs of the next block, unless those stay in L2.
  void MultiplyAndPrefetch(const Block& block, Source source, const Sink& whole) const {
    const int products = points_ * section_panels_;
    if (!prefetches_inputs_ && !prefetches_outputs_) return Multiply(block, {0, products});
    const int outputs = out().c / sections_;
    const Sink sink = whole.From(0, block.section * outputs);
    const auto prefetch = [&](Source from, const WinogradTiles::Patch& patch, int row, int count,
                              bool to_write) {
      if (from.data == nullptr || row >= patch.rows) return;
      kernels().prefetch({from.at(patch.first + row * patch.down), from.stride * patch.across},
                         patch.columns, count, to_write);
    };
    const int rows = block.tiles * tiles_.height();
    for (int tile = block.first, part = 0; part < rows; ++tile) {
      const int next = tile + block.tiles;
      const auto written = prefetches_outputs_ ? tiles_.Outputs(tile) : WinogradTiles::Patch{};
      const auto read = prefetches_inputs_ && next < tiles_.count() ? tiles_.NewInputs(next)
                                                                    : WinogradTiles::Patch{};
      for (int row = 0; row < tiles_.height(); ++row, ++part) {
        prefetch({sink.data, sink.stride}, written, row, outputs, true);
        prefetch(sink.residual, written, row, outputs, false);
        prefetch(SectionOf(source, block), read, row, channels(), false);
        Multiply(block, Range::Chunk(products, rows, part));
      }
    }
  }

  void TransformOutputs(const Block& block, Range tiles, const Sink& whole) const {
    const int outputs = out().c / convolution().groups;
    for (int tile = tiles.begin; tile < tiles.end; ++tile) {
      auto [first, rows, columns, down, across] = tiles_.Outputs(block.first + tile);
      if (tiles_.width() == 1) {  // The transforms take a single column as a row.
        std::swap(rows, columns);
        std::swap(down, across);
      }
      for (int group = 0; group < groups_; ++group) {
        transforms_.output(block.products + tile * out_stride_ + group * (out_stride_ / groups_),
                           plane(out_stride_), outputs, rows, columns, down, across,
                           whole.From(first, (block.section * groups_ + group) * outputs));
      }
    }
  }

  void PackPanel(const Panel& panel, float* buffer, float* packed) const {
    const std::ptrdiff_t width = panel.width;
    std::vector<float> selected(cells_.is_identity() ? 0 : points_ * width);
    const auto transform = [&](const float* taps, int channel) {
      transforms_.filter(taps, panel.width, packed + channel * width, point_weights());
    };
    filters_.Read(panel, buffer, [&](int first, int inputs, const float* taps) {
      for (int input = first; input < first + inputs; ++input, taps += filters_.taps() * width) {
        if (cells_.is_identity()) {
          transform(taps, input);
          continue;
        }
        for (int place = 0; place < cells_.places(); ++place)
          transform(selected.data(),
                    cells_.SelectTaps(taps, input, place, panel.width, selected.data()));
      }
    });
  }

  const WinogradKernels& transforms_;
  SpaceToDepth cells_;
  Filters filters_;
  int depth_;   // Of each product.
  int groups_;  // In a section.
  int sections_;
  std::vector<Panel> panels_;
  int section_panels_;
  int points_;
  WinogradTiles tiles_;
  std::size_t in_stride_;
  std::size_t out_stride_;
  std::vector<float> zeros_;
  bool prefetches_inputs_;
  bool prefetches_outputs_;
  int blocks_;
  int block_tiles_;  // At most.
  bool together_;
};

}  // namespace

std::unique_ptr<Step> MakeWinogradConvolution(const Task& task) {
  return std::make_unique<WinogradConvolution>(task, *task.method.transforms);
}

}  // namespace infer::cpu
