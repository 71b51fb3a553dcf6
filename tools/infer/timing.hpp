#pragma once

#include <optional>
#include <string>
#include <vector>

#include "infer/net.hpp"

namespace infer::tool {

/// The first of these makes the plan and packs the weights; on a GPU the second records a graph.
inline constexpr int kWarmUpForwards = 3;

/// Times in milliseconds.
class Samples {
 public:
  void Add(double seconds) { ms_.push_back(1e3 * seconds); }

  /// 0 gives the least, 0.5 the median and 1 the greatest.
  double Quantile(double share) const;
  double median() const { return Quantile(0.5); }

 private:
  mutable std::vector<double> ms_;
};

struct Timing {
  struct Step : PlanSummary::Step {
    Samples time{};
  };

  std::string instruction_set;
  double first_ms = 0;
  Samples forward;
  std::vector<Step> steps;
  RunReport report;  // Of the last timed Forward.
  Samples upload;    // On a GPU.
  Samples download;

  double multiply_adds() const;
};

enum class Patience {
  kUnlimited,
  kLimited,  ///< If the first Forward takes over half a second, only one more is timed.
};

/// Times whole Forwards, from input in host memory to output in host memory, and then each step.
Timing Measure(Net& net, int iterations, Patience patience = Patience::kUnlimited);

/// For each step of `own`, the median milliseconds of the step of `other` that does the same work.
/// Two devices may cut a network into different steps, and then some have none.
std::vector<std::optional<double>> MatchSteps(const Timing& own, const Timing& other);

}  // namespace infer::tool
