// The steps between floats and bytes.

#include "src/cpu/int8/tables.hpp"
#include "src/cpu/row_step.hpp"

namespace infer::cpu {
namespace {

class Quantize final : public RowStep {
 public:
  explicit Quantize(const Task& task) : RowStep(task), int8_(task.machine.int8()) {
    const auto& [encoding, before] = task.as<plan::Quantize>();
    std::vector<RequantizationTables::Channel> channels(in().c);
    for (std::size_t c = 0; c < before.scale.size(); ++c)
      channels[c] = {.bias = before.bias[c], .residual_scale = before.scale[c]};
    tables_ = {channels, {}, nullptr, encoding.get()};
  }

  std::string method() const override { return "quantize"; }

  void Run(const Context& context) const override {
    const Source from = context.source(in());
    const Sink to = sink(context);
    context.ForRanges(in().pixels(), in().c, [&](Range range, int /*thread*/) {
      Apply(from.From(range.begin), range.size(), to.From(range.begin));
    });
  }

  void RunBand(const Band& band) const override {
    for (int row = band.rows.begin; row < band.rows.end; ++row)
      Apply(band.in[row], in().w, band.sink.From(std::ptrdiff_t{row - band.rows.begin} * in().w));
  }

 private:
  void Apply(Source from, int pixels, Sink to) const {
    to.residual = from;
    int8_.quantize(pixels, {to, tables_.view(), 0, in().c});
  }

  const Int8Kernels& int8_;
  RequantizationTables tables_;
};

/// Only for a blob that someone reads, so it is plain code.
class Dequantize final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "dequantize"; }

  void Run(const Context& context) const override {
    const plan::Encoding& encoding = *task().as<plan::Dequantize>().encoding;
    const Source from = context.source(in());
    const Sink to = context.sink(task());
    context.ForRanges(out().pixels(), out().c, [&](Range range, int /*thread*/) {
      for (int p = range.begin; p < range.end; ++p) {
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(from.at(p));
        for (int c = 0; c < encoding.channels(); ++c)
          *to.at(p, c) = static_cast<float>(bytes[c] - encoding.zero[c]) * encoding.step[c];
      }
    });
  }
};

}  // namespace

std::unique_ptr<Step> MakeQuantize(const Task& task) { return std::make_unique<Quantize>(task); }
std::unique_ptr<Step> MakeDequantize(const Task& task) {
  return std::make_unique<Dequantize>(task);
}

}  // namespace infer::cpu
