#include "tools/infer/timing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "src/core/stopwatch.hpp"

namespace infer::tool {
namespace {

/// Steps are timed in Forwards of their own, so that reading the clock is not in the total.
constexpr int kStepForwards = 5;

constexpr double kSlowMs = 500;

double TimeForward(Net& net) {
  const internal::Stopwatch watch;
  for (const Blob* output : net.Forward()) output->cpu_data();
  return watch.seconds();
}

/// The indices of the steps, grouped by their layers. Copies into and out of a plan count towards a
/// layer too, and so have groups of their own.
auto GroupSteps(const Timing& timing) {
  std::map<std::pair<std::vector<int>, std::string>, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < timing.steps.size(); ++i) {
    const Timing::Step& step = timing.steps[i];
    const bool copies = step.method == "input" || step.method == "output";
    groups[{step.layers, copies ? step.method : ""}].push_back(i);
  }
  return groups;
}

}  // namespace

double Samples::Quantile(double share) const {
  std::ranges::sort(ms_);
  const double rank = share * static_cast<double>(ms_.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(ms_[below], ms_[std::min(below + 1, ms_.size() - 1)],
                   rank - static_cast<double>(below));
}

double Timing::multiply_adds() const {
  return std::transform_reduce(steps.begin(), steps.end(), 0.0, std::plus<>(),
                               [](const Step& step) { return step.multiply_adds; });
}

Timing Measure(Net& net, int iterations, Patience patience) {
  Timing timing;
  timing.first_ms = 1e3 * TimeForward(net);
  const bool once = patience == Patience::kLimited && timing.first_ms > kSlowMs;
  for (int i = 1; i < kWarmUpForwards && !once; ++i) net.Forward();
  for (int i = 0; i < (once ? 1 : iterations); ++i) timing.forward.Add(TimeForward(net));
  timing.report = net.report();

  const PlanSummary plan = net.SummarizePlan();
  timing.instruction_set = plan.instruction_set;
  for (const PlanSummary::Step& step : plan.steps) timing.steps.push_back({step});
  for (int i = 0; i < (once ? 1 : kStepForwards); ++i) {
    const StepTimes times = net.ForwardTimed();
    for (std::size_t step = 0; step < timing.steps.size(); ++step)
      timing.steps[step].time.Add(times.seconds.at(step));
    timing.upload.Add(times.upload_seconds);
    timing.download.Add(times.download_seconds);
  }
  return timing;
}

std::vector<std::optional<double>> MatchSteps(const Timing& own, const Timing& other) {
  std::vector<std::optional<double>> ms(own.steps.size());
  auto others = GroupSteps(other);
  for (const auto& [key, steps] : GroupSteps(own)) {
    const std::vector<std::size_t>& matches = others[key];
    if (matches.size() != steps.size()) continue;
    for (std::size_t i = 0; i < steps.size(); ++i)
      ms[steps[i]] = other.steps[matches[i]].time.median();
  }
  return ms;
}

}  // namespace infer::tool
