#include <algorithm>
#include <vector>

#include "src/core/allocate.hpp"
#include "src/cpu/convolution.hpp"
#include "src/cpu/depth_blocks.hpp"
#include "src/cpu/filters.hpp"
#include "src/cpu/row_step.hpp"
#include "src/cpu/window_table.hpp"
#include "src/cpu/zeros.hpp"

namespace infer::cpu {
namespace {

/// A multiple of the pixels in every shape of tile.
constexpr int kPixelGrain = 24;

/// Whether the weights are worth not keeping twice. Their sums are long, so scaling those is cheap.
bool IsLarge(const Task& task) {
  constexpr std::size_t kLeastWeights = 1 << 16;
  return Filters(task).count() >= kLeastWeights;
}

/// The weights at work share L2 with the next ones, which are prefetched, and with the inputs. Each
/// cut costs a pass over the sums, so a panel that nearly fits is left whole.
DepthBlocks CutDepth(const Inputs& shape, const Machine& machine) {
  const std::size_t row = sizeof(float) * machine.kernels.panel_vectors * machine.kernels.lanes;
  const auto fitting = static_cast<int>(
      std::clamp<std::size_t>(machine.l2_bytes / 4 / row, 2, RowLists::kMostDepth));
  const bool fits = std::int64_t{shape.taps} * shape.depth <= fitting;
  return {shape.taps, shape.depth, fits ? fitting : fitting / 2};
}

/// Convolution as a matrix product whose left side is never built. The output's pixels are cut into
/// *blocks*, and its channels into *strips* of panels. Where a block's input has many scattered
/// zeros, a strip takes the sparse product. Otherwise each of its panels takes the dense one, which
/// may pass over the zeros that adjacent pixels share.
class DirectConvolution final : public RowStep {
 public:
  explicit DirectConvolution(const Task& task)
      : RowStep(task),
        filters_(task, IsLarge(task) ? Filters::Scale::kUnfolded : Filters::Scale::kFolded),
        table_(task),
        depth_blocks_(CutDepth(table_.Filled(0, nullptr), task.machine)),
        panels_(filters_.CutIntoPanels()),
        rows_(static_cast<std::size_t>(filters_.depth()) * filters_.taps()),
        skipping_(task.rectified ? SkippingFor(filters_.depth(), out().c / groups(), kernels())
                                 : Skipping::kNone) {
    CutIntoBlocks();
    CutIntoStrips();
  }

  std::string method() const override { return filters_.taps() == 1 ? "1x1" : "direct"; }
  std::size_t thread_scratch() const override {
    return BlockFloats(CeilDiv(out().pixels(), blocks_));
  }
  Sink sink(const Context& context) const override { return ConvolutionSink(context, task()); }

  std::size_t band_scratch(int rows) const override {
    return BlockFloats(std::min(rows * out().w, most_pixels_));
  }

  void Prepare(internal::ThreadPool& pool) override {
    // After the weights comes a flag for each panel: 1 if all of its weights are finite.
    const std::size_t size = panels_.back().end() * rows_;
    filters_.Pack("panels", size + panels_.size(), [&](float* packed) {
      const auto buffers = internal::AllocateFloats(pool.threads() * filters_.read_floats());
      pool.ForEach(static_cast<int>(panels_.size()), [&](int i, int thread) {
        const bool finite = PackPanel(panels_[i], buffers.get() + thread * filters_.read_floats(),
                                      packed + panels_[i].offset * rows_);
        packed[size + i] = finite ? 1 : 0;
      });
    });
    // Zero times infinity is NaN, and must not be skipped.
    finite_ = std::ranges::count(std::span(filters_.packed() + size, panels_.size()), 0.0F) == 0;
    if (!IsLarge(task())) return;
    filters_.ReleaseValues(
        [panels = panels_, taps = std::size_t{1} * filters_.taps(), depth = filters_.depth()](
            const float* packed, int output, float* filter, std::ptrdiff_t step) {
          const Panel& panel =
              *std::prev(std::ranges::upper_bound(panels, output, {}, &Panel::first_output));
          packed += panel.offset * taps * depth + (output - panel.first_output);
          for (int input = 0; input < depth; ++input) {
            for (std::size_t tap = 0; tap < taps; ++tap, filter += step)
              *filter = packed[(tap * depth + input) * panel.width];
          }
        });
  }

  void Run(const Context& context) const override {
    const Sink whole = sink(context);
    for (int thread = 0; thread < threads(); ++thread) Forget(context.scratch(thread));
    context.pool.ForEach(blocks_ * chunks_, [&](int index, int thread) {
      const int block = by_chunk_ ? index % blocks_ : index / chunks_;
      const int chunk = by_chunk_ ? index / blocks_ : index % chunks_;
      const Range pixels = Range::Chunk(out().pixels(), blocks_, block);
      RunBlock(pixels, Range::Chunk(static_cast<int>(strips_.size()), chunks_, chunk),
               lines(context), whole.From(pixels.begin), context.scratch(thread));
    });
  }

  void RunBand(const Band& band) const override {
    const int first = band.rows.begin * out().w;
    const int pixels = band.rows.size() * out().w;
    const int blocks = CeilDiv(pixels, most_pixels_);
    Forget(band.scratch);
    for (int block = 0; block < blocks; ++block) {
      const Range part = Range::Chunk(pixels, blocks, block);
      RunBlock({first + part.begin, first + part.end}, {0, static_cast<int>(strips_.size())},
               band.in, band.sink.From(part.begin), band.scratch);
    }
  }

 private:
  /// Starts a thread's scratch memory, and says what the table and the zeros there are for.
  struct Known {
    int first_pixel = -1;
    int first_input = -1;
    Zeros zeros{};
  };

  static constexpr std::size_t kKnownFloats = 32;
  static_assert(sizeof(Known) <= kKnownFloats * sizeof(float));

  static void Forget(float* scratch) { new (scratch) Known; }

  int groups() const { return task().as<plan::Convolution>().groups; }

  /// Whether the work is cut up for the sparse product.
  bool may_be_sparse() const { return skipping_ == Skipping::kRowListsOrSparse; }

  /// For the unfinished sums of a strip or a panel.
  std::size_t SumFloats(std::size_t pixels) const {
    const int vectors = may_be_sparse() ? kernels().sparse.max_panels * kernels().panel_vectors
                        : depth_blocks_.count() > 1 ? kernels().max_panel_vectors
                                                    : 0;
    return RoundUp<std::size_t>(pixels * vectors * kernels().lanes, 32);
  }

  std::size_t BlockFloats(int pixels) const {
    return kKnownFloats + table_.scratch_size(pixels) + SumFloats(pixels) +
           Zeros::ScratchSize(table_.Filled(pixels, nullptr), depth_blocks_, skipping_, kernels());
  }

  bool HasBestWidth(const Panel& panel) const {
    return panel.width == kernels().panel_vectors * kernels().lanes;
  }

  void RunBlock(Range pixels, Range strips, const Lines& from, const Sink& to,
                float* scratch) const {
    Known& known = *reinterpret_cast<Known*>(scratch);
    scratch += kKnownFloats;
    if (known.first_pixel != pixels.begin) {
      table_.Fill(from, pixels, scratch);
      known = {.first_pixel = pixels.begin};
    }
    Inputs in = table_.Filled(pixels.size(), scratch);
    const auto job = [&](const Panel& first, const Panel& last) {
      return Product{.in = in,
                     .weights = filters_.packed() + first.offset * rows_,
                     .columns = last.first_output + last.columns - first.first_output,
                     .scale = filters_.unfolded_scale(first.first_output),
                     .sink = to.From(0, first.first_output),
                     .rows = known.zeros.rows(0)};
    };

    float* const sums = scratch + table_.scratch_size(pixels.size());
    for (const Range strip : std::span(strips_).subspan(strips.begin, strips.size())) {
      const auto panels = std::span(panels_).subspan(strip.begin, strip.size());
      in.shift = panels.front().first_input;
      if (skipping_ != Skipping::kNone && finite_ && known.first_input != in.shift) {
        known.first_input = panels.front().first_input;
        known.zeros = {in, depth_blocks_, skipping_, kernels(), sums + SumFloats(pixels.size())};
      }
      if (known.zeros.masks() != nullptr && panels.size() > 1) {
        kernels().sparse.product(job(panels.front(), panels.back()), known.zeros.masks(), sums);
      } else if (depth_blocks_.count() == 1) {
        for (const Panel& panel : panels) kernels().product(job(panel, panel));
      } else {
        for (const Panel& panel : panels)
          MultiplyInBlocks(job(panel, panel), panel.width, known.zeros, sums);
      }
    }
  }

  /// Each block of the depth leaves its `sums` for the next, which changes none of their bits.
  void MultiplyInBlocks(const Product& whole, int width, const Zeros& zeros, float* sums) const {
    for (int block = 0, blocks = depth_blocks_.count(); block < blocks; ++block) {
      Product job = whole;
      job.in = depth_blocks_.Part(whole.in, block);
      job.weights += depth_blocks_.first_row(block) * width;
      job.rows = zeros.rows(block);
      if (block > 0) job.start = sums;
      if (block < blocks - 1) {
        job.scale = nullptr;
        job.sink = {sums, width, whole.scale == nullptr ? whole.sink.bias : nullptr};
      }
      kernels().product(job);
    }
  }

  /// How many tasks would keep all threads busy to the end, and still be worth handing over.
  int WantedTasks() const {
    constexpr double kWorthAHandOver = 1e5;  // Multiply-adds.
    const double work = static_cast<double>(out().size()) * rows_;
    if (threads() == 1) return 1;
    return static_cast<int>(std::clamp(work / kWorthAHandOver, 1.0, 8.0 * threads()));
  }

  void CutIntoBlocks() {
    const std::size_t l2 = task().machine.l2_bytes;
    const std::size_t weight_bytes = panels_.back().end() * rows_ * sizeof(float);
    const std::size_t pixel_bytes = sizeof(float) * in().c;
    // Weights that stay in L2 can be run over few pixels at a time, whose inputs and outputs then
    // stay in L1. Others are fetched once for each block, so blocks are as large as L2 allows.
    const bool weights_stay = weight_bytes <= l2 / 2;
    most_pixels_ = weights_stay
                       ? (may_be_sparse() ? 10 : 2) * kPixelGrain
                       : static_cast<int>(std::clamp<std::size_t>(l2 / 2 / pixel_bytes, 56, 256));
    blocks_ = CeilDiv(out().pixels(), most_pixels_);

    // Threads share the smaller of the two sides, and each fetches only its part of the larger.
    // Where each has pixels enough, it had better keep them from step to step: what another core
    // has just written is slower to fetch than weights.
    const bool keeps_pixels = threads() > 1 && out().pixels() >= 2 * kPixelGrain * threads();
    const std::size_t cost =
        keeps_pixels ? 2 * (pixel_bytes + sizeof(float) * out().c) : pixel_bytes;
    by_chunk_ = weight_bytes > cost * out().pixels();
    const int least_pixels = (may_be_sparse() ? 2 : 1) * kPixelGrain;
    const int wanted = std::min(WantedTasks(), CeilDiv(out().pixels(), least_pixels));
    if (!by_chunk_) {
      blocks_ = std::max(blocks_, weights_stay ? wanted : std::min(wanted, threads()));
      if (blocks_ > threads()) blocks_ = RoundUp(blocks_, threads());
    } else {
      const int strips =
          static_cast<int>(panels_.size()) / (may_be_sparse() ? kernels().sparse.min_panels : 1);
      blocks_ = std::max(blocks_, std::min(wanted, threads() / std::max(strips, 1)));
    }
  }

  /// A task is one block and one *chunk* of adjacent strips.
  void CutIntoStrips() {
    const SparseKernels& sparse = kernels().sparse;
    const int in_group = static_cast<int>(panels_.size()) / groups();
    const int regular =
        std::ranges::count_if(std::span(panels_).first(in_group),
                              [&](const Panel& panel) { return HasBestWidth(panel); });
    int count = CeilDiv(regular, sparse.max_panels);
    if (by_chunk_) count = RoundUp(count, threads());
    count = may_be_sparse() ? std::min(count, regular / sparse.min_panels) : 0;
    const int joined = std::min(regular, count * sparse.max_panels);
    for (int first = 0; first < std::ssize(panels_); first += in_group) {
      for (int i = 0; i < count; ++i) {
        const Range part = Range::Chunk(joined, count, i);
        strips_.push_back({first + part.begin, first + part.end});
      }
      for (int i = first + joined; i < first + in_group; ++i) strips_.push_back({i, i + 1});
    }

    const int wanted = WantedTasks();
    const int chunks = by_chunk_ ? RoundUp(CeilDiv(wanted, blocks_), std::min(wanted, threads()))
                                 : CeilDiv(wanted, 2 * blocks_);
    chunks_ = std::min(chunks, static_cast<int>(strips_.size()));
  }

  /// Returns whether the panel's weights are finite.
  bool PackPanel(const Panel& panel, float* buffer, float* packed) const {
    const std::size_t taps = filters_.taps();
    const std::size_t depth = filters_.depth();
    return filters_.Read(panel, buffer, [&](int first, int inputs, const float* values) {
      if (taps == 1) {
        std::copy_n(values, inputs * panel.width, packed + std::size_t{1} * first * panel.width);
        return;
      }
      for (int input = first; input < first + inputs; ++input) {
        for (std::size_t tap = 0; tap < taps; ++tap, values += panel.width)
          std::copy_n(values, panel.width, packed + (tap * depth + input) * panel.width);
      }
    });
  }

  Filters filters_;
  WindowTable table_;
  DepthBlocks depth_blocks_;
  std::vector<Panel> panels_;
  std::size_t rows_;  // Of a panel.
  Skipping skipping_;
  bool finite_ = false;
  std::vector<Range> strips_;
  int most_pixels_ = 0;  // That a block should have.
  int blocks_ = 0;
  int chunks_ = 0;
  bool by_chunk_ = false;  // Whether adjacent tasks, which go to one thread, share the chunk.
};

}  // namespace

std::unique_ptr<Step> MakeDirectConvolution(const Task& task) {
  return std::make_unique<DirectConvolution>(task);
}

}  // namespace infer::cpu
