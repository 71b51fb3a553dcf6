#include "src/gpu/methods/chooser.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/version.hpp"
#include "src/gpu/methods/filters.hpp"
#include "src/gpu/methods/trial.hpp"
#include "src/gpu/survey.hpp"

namespace infer::gpu {
namespace {

/// How many members of each family are timed. A library's heuristics seldom rank its best lower.
constexpr int kMostTimed = 8;

/// Plans of one engine share their faults, such as a ReLU that loses NaN. So once one has failed
/// its trial the others wait until all families have had their turn, as does the rest of a family
/// after this many engines.
constexpr std::size_t kMostFailedEngines = 3;

/// The first two words of a plan's name.
std::string EngineOf(const std::string& plan) {
  return plan.substr(0, plan.find(' ', plan.find(' ') + 1));
}

/// All that a winner depends on besides its problem.
std::string CacheKey(const Card& card) {
  const About about = card.driver().about();
  return fmt::format("{}, sm {}{}, {} GiB, CUDA {}, cuDNN {}, cuBLAS {}, infer {}",
                     card.info().name, card.info().capability_major, card.info().capability_minor,
                     card.info().memory_bytes >> 30, CudaVersion(about.runtime), about.cudnn,
                     about.cublas, kVersion);
}

}  // namespace

/// The choice for one problem.
class Chooser::Search {
 public:
  Search(Chooser& chooser, const Operation& operation, const Problem& problem, const Room& room)
      : chooser_(chooser),
        choices_(chooser.choices_),
        operation_(operation),
        problem_(problem),
        room_(room),
        families_(FamiliesFor(chooser.session_, operation, chooser.precision_)) {}

  Chosen Run() {
    if (const auto known = Exact(choices_.checked, problem_)) {
      if (auto method = Build(*known)) return {known->family, std::move(method)};
    }
    std::optional<Candidate> best;
    try {
      best = EarlierWinner();
      if (!best && chooser_.tune_ && families_.size() > 1) best = Fastest();
      if (!best) best = FirstInOrder();
    } catch (const OutOfMemory& error) {
      // The Forward itself may still fit.
      VLOG(1) << "dropped the trial for " << Subject() << ": " << error.what();
    }
    if (!best) {
      if (!families_.empty()) {
        choices_.Warn(
            fmt::format("{} runs on a slow kernel, as nothing faster fitted into memory "
                        "and passed its check on this GPU; GLOG_v=1 shows why",
                        problem_.geometry));
      }
      return {kSimpleMethod, NewSimpleMethod(), !families_.empty()};
    }
    VLOG(1) << "chose " << best->name.Text() << " for " << Subject();
    choices_.AddChecked(problem_, best->name);
    return {best->name.family, std::move(best->method)};
  }

 private:
  struct Candidate {
    MethodName name;
    std::unique_ptr<Method> method;
    double seconds = 0;
  };

  std::string Subject() const { return problem_.geometry + " at " + problem_.size; }

  void Drop(const MethodName& name, const std::string& why) const {
    VLOG(1) << "dropped " << name.Text() << " for " << Subject() << ": " << why;
  }

  Trial& trial() {
    if (!trial_) trial_.emplace(chooser_.session_, operation_, chooser_.precision_, room_.spare);
    return *trial_;
  }

  /// What a method may add to the Net's memory. Half of what is free stays so, for other shapes and
  /// for the libraries' own code.
  std::size_t Allowance() {
    if (!allowance_) {
      const std::size_t free = chooser_.session_.card().FreeBytes();
      allowance_ = (free - std::min(free, room_.promised_bytes)) / 2;
    }
    return *allowance_;
  }

  bool Fits(const MethodName& name, const Method& method) {
    const std::size_t scratch = method.scratch_bytes();
    if (scratch > chooser_.workspace_limit_) {
      Drop(name, fmt::format("it needs {} bytes of workspace, and gpu_workspace_limit is {}",
                             scratch, chooser_.workspace_limit_));
      return false;
    }
    std::size_t more = scratch - std::min(scratch, room_.scratch_bytes);
    if (const auto* op = std::get_if<ConvolveKernel>(&operation_))
      more += FilterBytes(*op, method.filter_layout()) - FilterBytes(*op, FilterLayout::kPlain);
    if (more == 0 || more <= Allowance()) return true;
    Drop(name, fmt::format("it needs {} bytes more, and the GPU can spare {}", more, Allowance()));
    return false;
  }

  /// Null if there is no such method, or no room for it.
  std::unique_ptr<Method> Build(const MethodName& name) {
    const auto family = std::ranges::find(families_, name.family, &Family::name);
    if (family == families_.end()) return nullptr;
    std::unique_ptr<Method> method = family->build(name.member);
    return method && Fits(name, *method) ? std::move(method) : nullptr;
  }

  bool Passes(const Candidate& candidate) {
    const std::string fault = trial().Check(*candidate.method);
    if (!fault.empty()) Drop(candidate.name, fault);
    return fault.empty();
  }

  std::optional<Candidate> Try(const std::optional<MethodName>& name) {
    if (!name) return std::nullopt;
    Candidate candidate{*name, Build(*name)};
    if (!candidate.method || !Passes(candidate)) return std::nullopt;
    return candidate;
  }

  /// A Net that tunes does not borrow from the file, so that the shape which it starts with is
  /// always timed. It does borrow from its own winners, so that not every later shape stalls it.
  std::optional<Candidate> EarlierWinner() {
    if (auto best = Try(Exact(choices_.cached, problem_))) return best;
    if (auto best = Try(Nearest(choices_.timed, problem_))) return best;
    if (chooser_.tune_ || Exact(choices_.cached, problem_)) return std::nullopt;
    return Try(Nearest(choices_.cached, problem_));
  }

  std::optional<Candidate> Fastest() {
    std::vector<Candidate> candidates;
    double least = std::numeric_limits<double>::infinity();
    for (const Family& family : families_) {
      int timed = 0;
      for (const std::string& member : family.list()) {
        const MethodName name{family.name, member};
        std::unique_ptr<Method> method = Build(name);
        const std::optional<double> seconds = method ? trial().Time(*method, least) : std::nullopt;
        if (!seconds) continue;
        VLOG(1) << "timed " << name.Text() << " for " << Subject() << ": " << 1e6 * *seconds
                << " us";
        least = std::min(least, *seconds);
        candidates.push_back({name, std::move(method), *seconds});
        if (++timed == kMostTimed) break;
      }
    }
    std::multimap<double, Candidate&> by_time;  // Equal times keep their order.
    for (Candidate& candidate : candidates) by_time.emplace(candidate.seconds, candidate);
    for (const auto& [seconds, candidate] : by_time) {
      if (!Passes(candidate)) continue;
      choices_.AddTimed(problem_, candidate.name);
      return std::move(candidate);
    }
    return std::nullopt;
  }

  std::optional<Candidate> FirstInOrder() {
    // A family with a plan for a similar size reuses it instead of searching.
    const std::optional<MethodName> similar = Nearest(choices_.searched, problem_);
    std::vector<MethodName> put_off;
    for (const Family& family : families_) {
      if (similar && similar->family == family.name) {
        if (auto best = Try(similar)) return best;
      }
      std::set<std::string> failed;
      for (const std::string& member : family.list()) {
        Candidate candidate{{family.name, member}, nullptr};
        if (failed.size() == kMostFailedEngines || failed.contains(EngineOf(member))) {
          put_off.push_back(candidate.name);
          continue;
        }
        candidate.method = Build(candidate.name);
        if (!candidate.method) continue;
        if (Passes(candidate)) {
          if (!member.empty()) Add(choices_.searched, problem_, candidate.name);
          return candidate;
        }
        failed.insert(EngineOf(member));
      }
    }
    for (const MethodName& name : put_off) {
      if (auto best = Try(name)) return best;
    }
    return std::nullopt;
  }

  Chooser& chooser_;
  Choices& choices_;
  const Operation& operation_;
  const Problem& problem_;
  const Room& room_;
  std::vector<Family> families_;
  std::optional<std::size_t> allowance_;
  std::optional<Trial> trial_;
};

Chooser::Chooser(Session& session, const NetOptions& options, Choices& choices)
    : session_(session),
      precision_(options.precision),
      workspace_limit_(options.gpu_workspace_limit),
      tune_(options.tune),
      choices_(choices) {
  const std::scoped_lock lock(choices_.mutex);
  choices_.Load(CacheKey(session.card()));
}

std::shared_ptr<const Chosen> Chooser::Choose(const Operation& operation, const Room& room) {
  const Problem problem(operation, precision_);
  std::weak_ptr<const Chosen>& entry = in_use_[problem.geometry + " at " + problem.size];
  if (auto chosen = entry.lock()) return chosen;
  const std::scoped_lock lock(choices_.mutex);
  auto chosen = std::make_shared<const Chosen>(Search(*this, operation, problem, room).Run());
  entry = chosen;
  return chosen;
}

void Chooser::Save() {
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  const std::scoped_lock lock(choices_.mutex);
  choices_.Save();
}

}  // namespace infer::gpu
