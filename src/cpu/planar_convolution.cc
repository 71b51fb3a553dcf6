// Convolution and deconvolution whose groups have too few outputs to fill a vector. Each row of the
// input is transposed into planes, so that vectors run along the pixels, and each row of results is
// transposed back.

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"

namespace infer::cpu {
namespace {

/// Output columns that read the same places of the planes, and so share a call of the kernel. A
/// convolution has one such run. A deconvolution has a phase for each remainder of its stride, and
/// the first few may have one tap more than the others.
struct PhaseRun {
  Range phases;
  int columns;                            // The taps of one row of the window.
  std::size_t first_weight;               // In the weights of one row of a group's window.
  std::vector<std::ptrdiff_t> taps{};     // [depth][columns]
  std::vector<std::ptrdiff_t> outputs{};  // [phases][outputs of a group]
};

class PlanarConvolution final : public Step {
 public:
  explicit PlanarConvolution(const Task& task)
      : Step(task),
        convolution_(task.as<plan::Convolution>()),
        filters_(task),
        outputs_(out().c / convolution_.groups) {
    const plan::Slide& x = convolution_.window.x;
    if (convolution_.transposed) {
      // Column i of the output, counted with the padding, is phase i % stride of place i / stride.
      const int most = CeilDiv(x.kernel, x.stride);
      const int longer = x.kernel - (most - 1) * x.stride;
      out_phases_ = x.stride;
      margin_ = most - 1;
      skipped_ = x.pad;
      places_ = CeilDiv(out().w + x.pad, x.stride);
      plane_ = PlaneFor(std::max(places_, in().w) + margin_);
      AddRun({0, longer}, most);
      if (longer < x.stride) AddRun({longer, x.stride}, most - 1);
    } else {
      // Column i of the input, counted with the padding, is place i / stride of plane i % stride.
      in_phases_ = x.stride;
      margin_ = x.pad;
      places_ = out().w;
      plane_ = PlaneFor(CeilDiv(in().w + 2 * x.pad, x.stride));
      AddRun({0, 1}, x.kernel);
    }

    // Pixels that lie side by side are finished as one.
    if (out().dense() && (task.inputs.size() == 1 || in(1).dense())) bundle_ = CeilDiv(64, out().c);
    for (int i = 0; i < bundle_; ++i) {
      bias_.insert(bias_.end(), convolution_.bias.begin(), convolution_.bias.end());
      const std::vector<float>& slopes = task.op.activation.slopes;
      slopes_.insert(slopes_.end(), slopes.begin(), slopes.end());
    }
    ones_.assign(bias_.size(), 1);
  }

  std::string method() const override {
    return convolution_.transposed ? "planar deconvolution" : "planar";
  }
  std::size_t thread_scratch() const override {
    return ring_rows() * line_floats() + 2 * result_floats() +
           RoundUp<std::size_t>(ring_rows() * (2 * kFloatsInPointer + 1), 32);
  }

  /// As [groups][rows of the window][runs][taps][outputs].
  void Prepare(internal::ThreadPool& /*pool*/) override {
    const std::string layout = method() + " of stride " + std::to_string(out_phases_);
    filters_.Pack(layout, filters_.count(), [&](float* packed) {
      for (int group = 0; group < convolution_.groups; ++group) {
        for (int y = 0; y < convolution_.window.y.kernel; ++y) {
          for (const PhaseRun& run : runs_) packed = PackRun(run, group, y, packed);
        }
      }
    });
  }

  void Run(const Context& context) const override {
    const Sink whole = ConvolutionSink(context, task());
    const auto cost = static_cast<std::int64_t>(filters_.count()) * places_ / kernels().lanes;
    context.ForRanges(out().n * out().h, cost + std::int64_t{out().w} * out().c,
                      [&](Range rows, int thread) {
                        const Scratch scratch = Cut(context.scratch(thread));
                        std::fill_n(scratch.ring, ring_rows() * line_floats(), 0.0F);
                        std::fill_n(scratch.held, ring_rows(), -1);
                        for (int row = rows.begin; row < rows.end; ++row) {
                          Multiply(FetchLines(context.source(in()), row, scratch), scratch.planes);
                          Finish(scratch, whole.From(std::ptrdiff_t{row} * out().w));
                        }
                      });
  }

 private:
  struct Scratch {
    float* ring;    // The latest rows of the input, each as [channels][phases][plane_].
    float* planes;  // A row of results, as [phases][channels][plane_].
    float* pixels;  // The same, channels-last.
    PlanarRow::Line* lines;
    int* held;  // The row in each place of the ring.
  };

  /// An odd number of cache lines, so that planes do not compete for one set of L1, with room for a
  /// last vector that is only partly needed.
  static std::ptrdiff_t PlaneFor(int places) { return RoundUp(places + 16, 16) | 16; }

  int ring_rows() const {
    const plan::Slide& y = convolution_.window.y;
    const auto reach =
        convolution_.transposed ? CeilDiv<std::int64_t>(y.reach(), y.stride) : y.reach();
    return static_cast<int>(std::min<std::int64_t>(reach, in().h));
  }
  std::size_t line_floats() const { return plane_ * in().c * in_phases_; }
  std::size_t result_floats() const { return plane_ * out().c * out_phases_; }
  std::size_t row_weights() const {
    return std::size_t{1} * filters_.depth() * convolution_.window.x.kernel * outputs_;
  }

  Scratch Cut(float* memory) const {
    float* planes = memory + ring_rows() * line_floats();
    auto* lines = reinterpret_cast<PlanarRow::Line*>(planes + 2 * result_floats());
    return {memory, planes, planes + result_floats(), lines,
            reinterpret_cast<int*>(lines + ring_rows())};
  }

  void AddRun(Range phases, int columns) {
    const std::size_t before = runs_.empty() ? 0 : runs_[0].taps.size() * runs_[0].outputs.size();
    PhaseRun& run = runs_.emplace_back(PhaseRun{phases, columns, before});
    for (std::ptrdiff_t c = 0; c < filters_.depth(); ++c) {
      for (int column = 0; column < columns; ++column) {
        const int x =
            convolution_.transposed ? margin_ - column : column * convolution_.window.x.dilation;
        run.taps.push_back((c * in_phases_ + x % in_phases_) * plane_ + x / in_phases_);
      }
    }
    for (std::ptrdiff_t phase = phases.begin; phase < phases.end; ++phase) {
      for (int o = 0; o < outputs_; ++o) run.outputs.push_back((phase * out().c + o) * plane_);
    }
  }

  float Weight(int group, std::size_t output, std::size_t input, int y, int x) const {
    const std::size_t depth = filters_.depth();
    const std::size_t filter = convolution_.transposed || convolution_.inputs_first
                                   ? (group * depth + input) * outputs_ + output
                                   : (std::size_t{1} * group * outputs_ + output) * depth + input;
    return filters_.raw()[filter * filters_.taps() +
                          std::size_t{1} * y * convolution_.window.x.kernel + x] *
           filters_.scale(group * outputs_ + static_cast<int>(output));
  }

  float* PackRun(const PhaseRun& run, int group, int y, float* to) const {
    for (int c = 0; c < filters_.depth(); ++c) {
      for (int column = 0; column < run.columns; ++column) {
        for (int phase = run.phases.begin; phase < run.phases.end; ++phase) {
          for (int o = 0; o < outputs_; ++o)
            *to++ = Weight(group, o, c, y, column * out_phases_ + phase);
        }
      }
    }
    return to;
  }

  /// The row of the input's picture under a tap of the window, or something outside of it.
  std::int64_t RowUnder(int out_row, int tap) const {
    const plan::Slide& y = convolution_.window.y;
    if (!convolution_.transposed) return y.Start(out_row) + std::int64_t{tap} * y.dilation;
    const std::int64_t spread = out_row + y.pad - std::int64_t{tap} * y.dilation;
    return spread % y.stride == 0 ? spread / y.stride : -1;
  }

  /// Brings the rows that a row of the output reads into the ring.
  std::span<const PlanarRow::Line> FetchLines(Source source, int out_row,
                                              const Scratch& scratch) const {
    std::size_t count = 0;
    for (int tap = 0; tap < convolution_.window.y.kernel; ++tap) {
      const std::int64_t y = RowUnder(out_row % out().h, tap);
      if (y < 0 || y >= in().h) continue;
      const int row = out_row / out().h * in().h + static_cast<int>(y);
      float* line = scratch.ring + row % ring_rows() * line_floats();
      if (std::exchange(scratch.held[row % ring_rows()], row) != row)
        Spread(source.From(std::ptrdiff_t{row} * in().w), line);
      scratch.lines[count++] = {line, filters_.packed() + tap * row_weights()};
    }
    return {scratch.lines, count};
  }

  void Spread(Source row, float* line) const {
    for (int first = 0; first < std::min(in_phases_, in().w); ++first) {
      const int x = margin_ + first;
      kernels().transpose({row.at(first), row.stride * in_phases_},
                          CeilDiv(in().w - first, in_phases_), in().c,
                          {line + x % in_phases_ * plane_ + x / in_phases_, plane_ * in_phases_});
    }
  }

  void Multiply(std::span<const PlanarRow::Line> lines, float* planes) const {
    const auto group_weights =
        static_cast<std::ptrdiff_t>(row_weights()) * convolution_.window.y.kernel;
    for (std::ptrdiff_t group = 0; group < convolution_.groups; ++group) {
      for (const PhaseRun& run : runs_) {
        kernels().planar(
            {.lines = lines,
             .in_shift = group * filters_.depth() * in_phases_ * plane_,
             .weight_shift = group * group_weights + static_cast<std::ptrdiff_t>(run.first_weight),
             .taps = run.taps,
             .outputs = run.outputs,
             .width = RoundUp(places_, kernels().lanes),
             .out = planes + group * outputs_ * plane_});
      }
    }
  }

  void Finish(const Scratch& scratch, const Sink& to) const {
    const int channels = out_phases_ * out().c;
    kernels().transpose({scratch.planes, plane_}, channels, places_, {scratch.pixels, channels});
    const Source from = Source{scratch.pixels, out().c}.From(skipped_);
    const auto apply = [&](int first, int count, int bundle) {
      Sink sink = to.From(first);
      sink.stride *= bundle;
      sink.residual.stride *= bundle;
      sink.bias = bias_.empty() ? nullptr : bias_.data();
      sink.slopes = slopes_.data();
      kernels().affine({from.at(first), from.stride * bundle},
                       bias_.empty() ? nullptr : ones_.data(), count, out().c * bundle, sink);
    };
    apply(0, out().w / bundle_, bundle_);
    if (const int rest = out().w % bundle_; rest > 0) apply(out().w - rest, 1, rest);
  }

  const plan::Convolution& convolution_;
  Filters filters_;
  int outputs_;  // Of one group.
  int in_phases_ = 1;
  int out_phases_ = 1;
  int margin_ = 0;   // The columns of zeros before a row of the input.
  int skipped_ = 0;  // The columns of results before the output's first.
  int places_ = 0;   // In a plane of results.
  std::ptrdiff_t plane_ = 0;
  std::vector<PhaseRun> runs_;
  int bundle_ = 1;
  std::vector<float> bias_;  // These three are repeated for a bundle.
  std::vector<float> ones_;
  std::vector<float> slopes_;
};

}  // namespace

std::unique_ptr<Step> MakePlanarConvolution(const Task& task) {
  return std::make_unique<PlanarConvolution>(task);
}

}  // namespace infer::cpu
