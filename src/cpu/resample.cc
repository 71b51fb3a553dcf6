#include <algorithm>
#include <array>
#include <utility>

#include "src/cpu/step.hpp"

namespace infer::cpu {
namespace {

/// Blends along each axis in turn, through rows in scratch memory. Blending rows is the cheap
/// direction, since it runs over whole rows at once, so it is done on the side that has more.
class Resample final : public Step {
 public:
  explicit Resample(const Task& task)
      : Step(task),
        resample_(task.as<plan::Resample>()),
        columns_first_(out().h > in().h && !resample_.only_picks()) {}

  std::string method() const override { return "resample"; }
  std::size_t thread_scratch() const override { return 2 * row_floats(); }

  void Run(const Context& context) const override {
    const Source source = context.source(in());
    const Sink sink = context.sink(task());
    context.ForRanges(out().n * out().h, std::int64_t{out().w} * out().c,
                      [&](Range rows, int thread) {
                        float* scratch = context.scratch(thread);
                        std::array<std::ptrdiff_t, 2> held = {-1, -1};
                        const auto widened = [&](std::ptrdiff_t line) {
                          const Sink to{scratch + line % 2 * row_floats(), out().c};
                          if (std::exchange(held[line % 2], line) != line)
                            BlendColumns(source.From(line * in().w), to);
                          return Source{to.data, to.stride};
                        };
                        for (std::ptrdiff_t row = rows.begin; row < rows.end; ++row) {
                          const auto [first, share] = resample_.rows[row % out().h];
                          const std::ptrdiff_t line = row / out().h * in().h + first;
                          const Sink to = sink.From(row * out().w);
                          if (share == 0 && columns_first_ && out().dense()) {
                            std::copy_n(widened(line).data, out().w * out().c, to.data);
                          } else if (share == 0) {
                            BlendColumns(source.From(line * in().w), to);
                          } else if (columns_first_) {
                            Mix(share, widened(line), widened(line + 1), out().w, to);
                          } else {
                            Mix(share, source.From(line * in().w), source.From((line + 1) * in().w),
                                in().w, {scratch, in().c});
                            BlendColumns({scratch, in().c}, to);
                          }
                        }
                      });
  }

 private:
  std::size_t row_floats() const {
    return RoundUp<std::size_t>(std::size_t{1} * (columns_first_ ? out() : in()).w * in().c, 32);
  }

  void BlendColumns(Source line, const Sink& to) const {
    constexpr int kWorthAKernel = 8;
    const int channels = out().c;
    std::ptrdiff_t pixel = 0;
    for (const plan::Blend& x : resample_.columns) {
      const int first = x.first;
      const float share = x.share;
      const float* left = line.at(first);
      float* result = to.at(pixel);
      const auto blend = [&](int c) {
        result[c] = share == 0 ? left[c] : left[c] * (1 - share) + left[line.stride + c] * share;
      };
      if (channels == 1) {
        blend(0);
      } else if (channels < kWorthAKernel) {
        for (int c = 0; c < channels; ++c) blend(c);
      } else if (share == 0) {
        std::copy_n(left, channels, result);
      } else {
        Mix(share, line.From(first), line.From(first + 1), 1, to.From(pixel));
      }
      ++pixel;
    }
  }

  void Mix(float share, Source first, Source second, int pixels, const Sink& sink) const {
    const int channels = out().c;
    const bool dense = first.stride == channels && sink.stride == channels;
    kernels().eltwise({plan::Eltwise::Kind::kSum, 1 - share, share}, first, second,
                      dense ? 1 : pixels, dense ? pixels * channels : channels, sink);
  }

  const plan::Resample& resample_;
  bool columns_first_;
};

}  // namespace

std::unique_ptr<Step> MakeResample(const Task& task) { return std::make_unique<Resample>(task); }

}  // namespace infer::cpu
