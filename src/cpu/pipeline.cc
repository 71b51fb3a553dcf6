#include "src/cpu/pipeline.hpp"

#include <algorithm>
#include <memory>

#include "src/core/stopwatch.hpp"

namespace infer::cpu {

int BandRows(const plan::Extent& out) {
  constexpr int kPixels = 50;
  return std::min(CeilDiv(kPixels, out.w), out.h);
}

Reach::Reach(const plan::Op& op) {
  plan::Slide slide;
  if (op.convolution() != nullptr) slide = op.convolution()->window.y;
  if (op.is<plan::Pooling>()) slide = std::get<plan::Pooling>(op.primitive).window.y;
  height = slide.reach();
  stride = slide.stride;
  pad = slide.pad;
}

Pipeline::Pipeline(std::span<const RowStep* const> steps) {
  for (const RowStep* step : steps)
    stages_.push_back({step, Reach(step->task().op), BandRows(step->task().output)});

  band_offset_ = RoundUp<std::size_t>(size() * sizeof(Progress) / sizeof(float), 32);
  for (std::size_t i = 0; i + 1 < size(); ++i) {
    Stage& stage = stages_[i];
    const Stage& next = stages_[i + 1];
    stage.ring_rows = std::min<std::ptrdiff_t>(next.reach.Under(next.band_rows), stage.out().h);
    stage.ring_offset = band_offset_;
    band_offset_ +=
        RoundUp<std::size_t>(std::size_t{1} * stage.ring_rows * stage.out().w * stage.out().c, 32);
  }
  for (const Stage& stage : stages_) {
    thread_floats_ =
        std::max(thread_floats_, band_offset_ + stage.step->band_scratch(stage.band_rows));
  }
}

void Pipeline::Run(const Context& context, std::vector<double>* seconds) const {
  const auto worker = [&](int thread) {
    return Worker{context, context.scratch(thread), seconds != nullptr};
  };
  const int threads = context.pool.threads();
  for (int thread = 0; thread < threads; ++thread)
    std::uninitialized_fill_n(worker(thread).progress(), size(), Progress{});

  const Stage& last = stages_.back();
  const int rows = last.out().n * last.out().h;
  const int bands = CeilDiv(rows, last.band_rows);
  const int parts = std::min(RoundUp(std::min(bands, 8 * threads), threads), rows);
  const internal::Stopwatch watch;
  context.pool.ForEach(threads == 1 ? 1 : parts, [&](int part, int thread) {
    Make(worker(thread), size() - 1,
         threads == 1 ? Range{0, rows} : Range::Chunk(rows, parts, part));
  });
  if (seconds == nullptr) return;

  const double elapsed = watch.seconds();
  std::vector<double> shares(size());
  double total = 0;
  for (int thread = 0; thread < threads; ++thread) {
    for (std::size_t i = 0; i < size(); ++i) {
      shares[i] += worker(thread).progress()[i].seconds;
      total += worker(thread).progress()[i].seconds;
    }
  }
  for (const double share : shares) seconds->push_back(total > 0 ? elapsed * share / total : 0);
}

/// Sees to it that `rows` of a stage's output are there.
void Pipeline::Make(const Worker& worker, std::size_t stage, Range rows) const {
  const Stage& own = stages_[stage];
  Range& held = worker.progress()[stage].held;
  if (rows.begin < held.begin || rows.begin > held.end) held = {rows.begin, rows.begin};
  while (held.end < rows.end) {
    // A band ends with its picture, and where the ring wraps round.
    const int picture = held.end / own.out().h;
    const int y = held.end % own.out().h;
    int count = std::min({own.band_rows, rows.end - held.end, own.out().h - y});
    if (own.ring_rows > 0) count = std::min(count, own.ring_rows - held.end % own.ring_rows);

    const auto in_row = [&](std::ptrdiff_t row) {
      return picture * own.in().h +
             static_cast<int>(std::clamp<std::ptrdiff_t>(row, 0, own.in().h));
    };
    const std::ptrdiff_t top = y * own.reach.stride - own.reach.pad;
    if (stage > 0) Make(worker, stage - 1, {in_row(top), in_row(top + own.reach.Under(count))});
    RunBand(worker, stage, {held.end, held.end + count});
    held.end += count;
    held.begin = std::max(held.begin, held.end - own.ring_rows);
  }
}

void Pipeline::RunBand(const Worker& worker, std::size_t stage, Range rows) const {
  const Stage& own = stages_[stage];
  Band band{.rows = rows,
            .in = {worker.context.source(own.in()), own.in().w},
            .sink = own.step->sink(worker.context).From(std::ptrdiff_t{rows.begin} * own.out().w),
            .scratch = worker.scratch + band_offset_};
  if (stage > 0) {
    band.in.source.data = worker.scratch + stages_[stage - 1].ring_offset;
    band.in.held = stages_[stage - 1].ring_rows;
  }
  if (own.ring_rows > 0) {
    band.sink.data = worker.scratch + own.ring_offset +
                     band.sink.stride * own.out().w * (rows.begin % own.ring_rows);
  }
  if (!worker.timed) return own.step->RunBand(band);
  const internal::Stopwatch watch;
  own.step->RunBand(band);
  worker.progress()[stage].seconds += watch.seconds();
}

}  // namespace infer::cpu
