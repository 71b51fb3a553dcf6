#include <algorithm>
#include <span>

#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"

namespace infer::cpu {
namespace {

/// One pixel times a large matrix, which takes as long as the weights take to come from memory.
/// They are stored a whole row for each input, so that the row of a zero input need not be read.
class VectorProduct final : public Step {
 public:
  explicit VectorProduct(const Task& task)
      : Step(task),
        filters_(task, Filters::Scale::kUnfolded),
        stride_(RoundUp<std::size_t>(out().c, kLineFloats)) {}

  std::string method() const override { return "vector product"; }
  std::size_t shared_scratch() const override { return stride_; }

  void Prepare(internal::ThreadPool& pool) override {
    // After the weights comes a flag for each band: 1 if all of its weights are finite.
    const int bands = CeilDiv(in().c, kBand);
    const std::size_t size = stride_ * in().c;
    filters_.Pack("rows", size + bands, [&](float* packed) {
      pool.ForEach(bands, [&](int band, int /*thread*/) {
        const int first = band * kBand;
        packed[size + band] = PackBand(first, std::min(kBand, in().c - first), packed) ? 1 : 0;
      });
    });
    finite_ = std::ranges::count(std::span(filters_.packed() + size, bands), 0.0F) == 0;
    filters_.ReleaseValues(
        [inputs = std::size_t{1} * in().c, stride = stride_](const float* packed, int output,
                                                             float* filter, std::ptrdiff_t step) {
          for (std::size_t i = 0; i < inputs; ++i, filter += step)
            *filter = packed[i * stride + output];
        });
  }

  void Run(const Context& context) const override {
    // Long runs of a row come from memory faster, so each thread takes just one part.
    constexpr int kLeastLines = 8;
    const int lines = static_cast<int>(stride_ / kLineFloats);
    const int parts = std::clamp(lines / kLeastLines, 1, threads());
    const Sink whole = ConvolutionSink(context, task());
    context.pool.ForEach(parts, [&](int index, int /*thread*/) {
      const Range part = Range::Chunk(lines, parts, index);
      const int first = part.begin * kLineFloats;
      kernels().vector_product(
          {.inputs = context.source(in()).data,
           .depth = in().c,
           .weights = {filters_.packed() + first, static_cast<std::ptrdiff_t>(stride_)},
           .columns = std::min(part.end * kLineFloats, out().c) - first,
           .skip_zeros = finite_,
           .scale = filters_.unfolded_scale(first),
           .sums = context.shared_scratch + first,
           .sink = whole.From(0, first)});
    });
  }

 private:
  static constexpr int kBand = 64;  // Rows that are packed together.

  /// Returns whether the band's weights are finite.
  bool PackBand(int first, int rows, float* packed) const {
    const Sink band = Sink{packed, static_cast<std::ptrdiff_t>(stride_)}.From(first);
    if (task().as<plan::Convolution>().inputs_first) {
      const Source weights = Source{filters_.raw(), out().c}.From(first);
      for (int row = 0; row < rows; ++row) std::copy_n(weights.at(row), out().c, band.at(row));
    } else {
      kernels().transpose({filters_.raw() + first, in().c}, out().c, rows, band);
    }
    return kernels().scale_rows(band.data, rows, static_cast<int>(stride_), nullptr);
  }

  Filters filters_;
  std::size_t stride_;  // From row to row.
  bool finite_ = false;
};

}  // namespace

std::unique_ptr<Step> MakeVectorProduct(const Task& task) {
  return std::make_unique<VectorProduct>(task);
}

}  // namespace infer::cpu
