#include "src/net/calibrating.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "src/core/errors.hpp"
#include "src/net/engine.hpp"
#include "src/os/draft_file.hpp"

namespace infer::internal {
namespace {

constexpr std::size_t kMostSamples = 64;
constexpr std::size_t kMostSampleFloats = 64 << 20;

/// Each layer is tried by itself, so that takes fewer.
constexpr std::size_t kSamplesForRanking = 4;

double Worst(const std::map<std::string, double>& errors) {
  return errors.empty() ? 0 : std::ranges::max(std::views::values(errors));
}

/// For each layer, whether one with weights reads its result, directly or not.
std::vector<bool> FindFeedersOfWeights(const Wiring& wiring) {
  std::vector<bool> feeds(wiring.nodes.size());
  std::set<const BlobMemory*> needed;
  for (const Node& node : std::views::reverse(wiring.nodes)) {
    feeds[node.index()] = std::ranges::any_of(
        node.tops(), [&](const NamedBlob* top) { return needed.contains(top->memory); });
    if (!feeds[node.index()] && node.layer().blobs().empty()) continue;
    for (const NamedBlob* bottom : node.bottoms()) needed.insert(bottom->memory);
  }
  return feeds;
}

/// Whether its tops may list other things, or in another order, when its bottoms change slightly.
/// That is taken of a plain layer at the end, such as DetectionOutput, and of one that gives
/// regions.
bool Selects(const Node& node, bool feeds_weights) {
  if (node.is_input() || node.may_alias() || node.lowers(Device::Cpu())) return false;
  constexpr int kRegionColumns = 5;
  const auto is_regions = [](const NamedBlob* top) {
    return top->blob.num_axes() == 2 && top->blob.shape(1) == kRegionColumns;
  };
  return !feeds_weights || std::ranges::any_of(node.tops(), is_regions);
}

}  // namespace

Net CloneForCalibration(const Net& net) {
  NetOptions options = EngineOf(net).runtime.options();
  options.device = Device::Cpu();
  options.reference = false;
  options.precision = Precision::kFp32;
  options.calibration.clear();
  return CloneNet(net, options);
}

Calibrating::Calibrating(Net& clone) : net_(clone) {
  Engine& engine = EngineOf(net_);
  engine.weights.RequireGiven(0, engine.wiring.nodes.size());
  engine.weights.Freeze();
  entries_ = CalibrationEntries(engine.wiring, engine.weights);
  FindWhatToWatch();
}

void Calibrating::FindWhatToWatch() {
  const Wiring& wiring = EngineOf(net_).wiring;
  const std::vector<bool> feeds_weights = FindFeedersOfWeights(wiring);
  std::set<const BlobMemory*> selected;
  const auto is_selected = [&](const NamedBlob* blob) { return selected.contains(blob->memory); };
  std::map<int, const NamedBlob*> measured;
  for (const Node& node : wiring.nodes) {
    const bool follows = std::ranges::any_of(node.bottoms(), is_selected);
    in_tail_.push_back(follows || Selects(node, feeds_weights[node.index()]));
    for (const NamedBlob* top : node.tops()) {
      if (in_tail_.back()) selected.insert(top->memory);
      if (top->memory->is_output) measured[top->memory->index] = top;
    }
    if (!in_tail_.back()) continue;
    for (const NamedBlob* bottom : node.bottoms())
      measured[bottom->memory->index] = bottom->memory->owner;
  }
  for (const NamedBlob* blob : std::views::values(measured)) {
    if (!is_selected(blob) && !blob->memory->is_input) measured_.push_back(blob);
  }

  // A blob that is fused away is never stored, in 8 bits or otherwise.
  std::set<int> fused;
  for (const PlanSummary::Step& step : net_.SummarizePlan().steps) {
    if (step.layers.size() < 2) continue;
    fused.insert(step.layers.begin(), step.layers.end() - 1);
  }
  for (const auto& [layer, node, last_written] : entries_) {
    if (in_tail_[node->index()] || !feeds_weights[node->index()]) continue;
    if (fused.contains(node->index())) continue;
    for (const BlobMemory* memory : last_written) {
      if (memory != nullptr && memory->blob().num_axes() >= 2) statistics_[memory] = {};
    }
  }
}

Calibrating::Statistics Calibrating::Statistics::Of(const Blob& blob) {
  const int channels = blob.shape(1);
  const std::size_t area = blob.count(2);
  Statistics own{std::vector(channels, std::numeric_limits<float>::max()),
                 std::vector(channels, std::numeric_limits<float>::lowest()),
                 std::vector<double>(channels), blob.count() / std::max(channels, 1)};
  const std::span values = blob.cpu_span();
  for (std::size_t plane = 0; plane * area < values.size(); ++plane) {
    const std::size_t c = plane % channels;
    float low = own.low[c], high = own.high[c];
    double sum = 0;
    for (const float value : values.subspan(plane * area, area)) {
      low = std::min(low, value);
      high = std::max(high, value);
      sum += value;
    }
    own.low[c] = low;
    own.high[c] = high;
    own.sum[c] += sum;
  }
  return own;
}

void Calibrating::Statistics::Add(const Statistics& more) {
  if (count == 0) {
    *this = more;
    return;
  }
  for (std::size_t c = 0; c < sum.size(); ++c) {
    low[c] = std::min(low[c], more.low[c]);
    high[c] = std::max(high[c], more.high[c]);
    sum[c] += more.sum[c];
  }
  count += more.count;
}

void Calibrating::Run(const Sample& sample) {
  for (std::size_t i = 0; i < sample.inputs.size(); ++i) {
    net_.input_blobs()[i]->Reshape(sample.inputs[i].shape);
    std::ranges::copy(sample.inputs[i].values, net_.input_blobs()[i]->mutable_cpu_data());
  }
  net_.Forward();
}

void Calibrating::Add(std::span<Blob* const> inputs) {
  Engine& engine = EngineOf(net_);
  if (inputs.size() != net_.input_blobs().size())
    throw LocatedError(engine.model->origin, "the sample is for a network with other inputs");
  const auto refuse = [&](const NamedBlob& blob, std::string_view cause) {
    throw LocatedError(
        engine.model->origin,
        fmt::format(R"(in calibration run {}, the blob "{}" {})", runs_ + 1, blob.name, cause));
  };
  Sample sample;
  for (const Blob* input : inputs)
    sample.inputs.push_back({input->shape(), {input->cpu_span().begin(), input->cpu_span().end()}});
  if (engine.runner.quantization()) engine.runner.set_quantization({});
  Run(sample);

  const auto is_finite = [](double value) { return std::isfinite(value); };
  std::map<const BlobMemory*, Statistics> seen;
  for (const BlobMemory& memory : engine.wiring.memories) {
    const auto so_far = statistics_.find(&memory);
    if (so_far == statistics_.end()) continue;
    if (memory.blob().num_axes() < 2 ||
        (so_far->second.count > 0 && memory.blob().shape(1) != std::ssize(so_far->second.sum)))
      refuse(*memory.owner, "has another number of channels than before");
    seen[&memory] = Statistics::Of(memory.blob());
    if (!std::ranges::all_of(seen[&memory].sum, is_finite))
      refuse(*memory.owner, "has a value that is not finite");
  }
  for (const NamedBlob* blob : measured_) {
    const std::span values = blob->blob.cpu_span();
    if (!std::ranges::all_of(values, is_finite)) refuse(*blob, "has a value that is not finite");
    sample.answers.emplace_back(values.begin(), values.end());
  }
  Keep(std::move(sample));
  for (const auto& [memory, more] : seen) statistics_[memory].Add(more);
}

/// Keeps runs that are evenly spread over all, since samples often come sorted by class.
void Calibrating::Keep(Sample sample) {
  if (runs_++ % keep_every_ != 0) return;
  std::size_t floats = 0;
  for (const Array& input : sample.inputs) floats += input.values.size();
  for (const std::vector<float>& answer : sample.answers) floats += answer.size();
  samples_.push_back(std::move(sample));
  if (samples_.size() < 2 ||
      (samples_.size() <= kMostSamples && samples_.size() * floats <= kMostSampleFloats))
    return;
  for (std::size_t i = 2; i < samples_.size(); i += 2) samples_[i / 2] = std::move(samples_[i]);
  samples_.resize((samples_.size() + 1) / 2);
  keep_every_ *= 2;
}

format::Calibration Calibrating::CalibrationWith(std::span<const std::size_t> in_fp32) const {
  format::Calibration calibration{"<calibration>"};
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    auto [layer, node, last_written] = entries_[i];
    // Without an entry, the thresholds of a DetectionOutput can be changed afterwards.
    if (in_tail_[node->index()] && layer.weights == 0) continue;
    layer.fp32 = in_tail_[node->index()] || std::ranges::count(in_fp32, i) > 0;
    for (int top = 0; top < std::ssize(last_written); ++top) {
      const auto found = statistics_.find(last_written[top]);
      if (found == statistics_.end() || found->second.count == 0) continue;
      const auto& [low, high, sums, count] = found->second;
      ChannelRanges ranges{low, high, {}};
      for (const double sum : sums) ranges.mean.push_back(static_cast<float>(sum / count));
      layer.tops[top] = std::make_shared<ChannelRanges>(std::move(ranges));
    }
    calibration.layers.push_back(std::move(layer));
  }
  return calibration;
}

/// All layers, and not just those that gain here, so that the error holds for other machines too.
void Calibrating::Use(std::span<const std::size_t> in_fp32) {
  EngineOf(net_).runner.set_quantization(Quantization(
      std::make_shared<format::Calibration>(CalibrationWith(in_fp32)), Quantization::Layers::kAll));
}

Calibrating::Errors Calibrating::Measure(std::span<const std::size_t> in_fp32,
                                         std::size_t most_samples) {
  Use(in_fp32);
  std::vector<double> differences(measured_.size());
  std::vector<double> magnitudes(measured_.size());
  const std::size_t count = std::min(most_samples, samples_.size());
  for (std::size_t i = 0; i < count; ++i) {
    const Sample& sample = samples_[i * samples_.size() / count];
    Run(sample);
    for (std::size_t blob = 0; blob < measured_.size(); ++blob) {
      const std::span values = measured_[blob]->blob.cpu_span();
      const std::vector<float>& answer = sample.answers[blob];
      if (values.size() != answer.size()) differences[blob] = HUGE_VAL;
      for (std::size_t k = 0; k < std::min(values.size(), answer.size()); ++k) {
        differences[blob] += std::pow(double{values[k]} - answer[k], 2);
        magnitudes[blob] += std::pow(double{answer[k]}, 2);
      }
    }
  }
  Errors errors;
  for (std::size_t blob = 0; blob < measured_.size(); ++blob) {
    const double error =
        differences[blob] == 0 ? 0 : std::sqrt(differences[blob] / magnitudes[blob]);
    errors[measured_[blob]->name] = std::isnan(error) ? HUGE_VAL : error;
  }
  return errors;
}

std::vector<std::size_t> Calibrating::EntriesInInt8() {
  std::set<int> layers;
  for (const PlanSummary::Step& step : net_.SummarizePlan().steps) {
    if (step.method.starts_with("int8")) layers.insert(step.layers.front());
  }
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (layers.contains(entries_[i].node->index())) found.push_back(i);
  }
  return found;
}

std::vector<std::size_t> Calibrating::ChooseFp32(const std::vector<std::size_t>& candidates,
                                                 double max_error) {
  const auto suffices = [&](std::span<const std::size_t> in_fp32) {
    return Worst(Measure(in_fp32, kMostSamples)) <= max_error;
  };
  if (suffices({})) return {};

  // A layer's harm is the error that it causes alone. A depthwise one is in int8 only together with
  // its readers, so each is tried with the next, and is blamed for what it adds to that one's.
  std::map<std::size_t, double> harm;
  double next_alone = 0;
  for (std::size_t i = candidates.size(); i-- > 0;) {
    const auto squared_error = [&](std::size_t count) {
      std::vector<std::size_t> others = candidates;
      others.erase(others.begin() + i, others.begin() + std::min(i + count, others.size()));
      return std::pow(Worst(Measure(others, kSamplesForRanking)), 2);
    };
    const double alone = squared_error(1);
    harm[candidates[i]] = EntriesInInt8().empty() ? squared_error(2) - next_alone : alone;
    if (std::isnan(harm[candidates[i]])) harm[candidates[i]] = HUGE_VAL;
    next_alone = alone;
  }
  std::vector<std::size_t> order = candidates;
  std::ranges::sort(order, {}, [&](std::size_t entry) { return std::pair(-harm[entry], entry); });

  std::size_t too_few = 0;
  std::size_t enough = order.size();
  while (enough - too_few > 1) {
    const std::size_t middle = (too_few + enough) / 2;
    (suffices(std::span(order).first(middle)) ? enough : too_few) = middle;
  }
  order.resize(enough);
  return order;
}

CalibrationReport Calibrating::Save(const std::filesystem::path& file, double max_error) {
  const Engine& engine = EngineOf(net_);
  if (!(max_error >= 0))
    throw Error(fmt::format("the limit on the error must be 0 or more, not {}", max_error));
  if (samples_.empty()) throw LocatedError(engine.model->origin, "calibration has had no samples");
  os::DraftFile draft(file);
  for (const auto& [memory, statistics] : statistics_) Unpin(memory->blob());

  Use({});
  const std::vector<std::size_t> candidates = EntriesInInt8();
  std::vector<std::size_t> in_fp32 = ChooseFp32(candidates, max_error);
  std::ranges::sort(in_fp32);
  CalibrationReport report{.errors = Measure(in_fp32, kMostSamples)};
  const std::vector<std::size_t> in_int8 = EntriesInInt8();
  for (const std::size_t entry : candidates) {
    (std::ranges::binary_search(in_int8, entry) ? report.int8_layers : report.fp32_layers)
        .push_back(entries_[entry].layer.name);
  }
  const std::string text = format::FormatCalibration(
      CalibrationWith(in_fp32),
      fmt::format("The ranges of a network's blobs, for infer's int8. Runs: {}\n{}", runs_,
                  report.Describe()));
  format::ParseCalibration(text, file.string());  // It may be beyond the parser's limits.
  draft.Write(text);
  draft.Publish();
  return report;
}

}  // namespace infer::internal
