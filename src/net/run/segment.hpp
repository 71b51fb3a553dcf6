#pragma once

#include <list>
#include <memory>
#include <vector>

#include "src/net/run/blob_tracker.hpp"
#include "src/net/run/lowering.hpp"
#include "src/net/run/quantization.hpp"

namespace infer::internal {

/// The parts of a Net that its stages work with.
struct RunContext {
  const format::Model& model;
  const WeightStore& weights;
  Runtime& runtime;
  BlobTracker& blobs;
  const std::optional<Quantization>& quantization;
};

/// Who needs the values that a blob has at some point of a run.
struct Demand {
  bool filled = false;  // A plain layer, or the caller of a partial run.
  bool saved = false;   // A later segment.
  bool final = false;   // Nothing overwrites them, so a caller that can see the blob.
};

/// Consecutive layers that all lower, with their plans for the shapes that they have met. A plan is
/// made when it is first needed, since a plain layer before it may choose its shapes as it runs.
class Segment {
 public:
  /// `demands` are by BlobMemory::index. They come as they are after the segment, and leave as they
  /// are before it.
  Segment(std::vector<Node*> nodes, std::vector<Demand>& demands, const RunContext& context);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  const std::vector<Node*>& nodes() const { return nodes_; }

  // These three are for the present shapes, which the nodes must have been given, and come after
  // the same call for the segments before. If a blob is empty there is no plan, and the layers have
  // to run their own forwards.

  /// Null if there is no plan.
  const plan::Program* Compile();

  /// Makes the program ready, and keeps it however many others follow.
  void Prepare();

  /// Returns false if there is no plan. If there are `seconds`, appends the time of each step.
  bool Run(std::vector<double>* seconds, plan::Cancellation cancellation);

  /// To be called when weights have changed.
  void DropPlans() { plans_.clear(); }

 private:
  /// A blob that it reads or writes, and what it does for the stages after it.
  struct Port {
    const BlobMemory* memory;
    Demand demand;
    bool filled = false;
    bool saved = false;
  };

  struct Plan {
    std::vector<Import> imports;
    int threads;
    std::shared_ptr<const Lowering> lowering;
    std::unique_ptr<plan::Program> program{};
    std::vector<std::pair<const BlobMemory*, plan::SavedValue>> saves{};
    std::vector<Storage*> outputs{};
    bool prepared_ahead = false;
  };

  void FollowBackend();
  void FollowPins();
  bool Fits(const Plan& plan) const;
  Plan* CurrentPlan();
  Plan NewPlan() const;
  plan::Int8Setting Int8SettingFor(const Lowering& lowering,
                                   const Quantization& quantization) const;
  void Execute(Plan& plan, std::vector<double>* seconds, plan::Cancellation cancellation);
  void BindInputs(const Plan& plan);

  /// Tells the tracker which blobs the plan leaves in the saved memory.
  void AnnounceSaves(const Plan& plan);

  std::vector<Node*> nodes_;
  RunContext context_;
  std::vector<Port> imports_;  // Read here before they are written here.
  std::vector<Port> written_;
  std::optional<unsigned> pins_version_;
  std::shared_ptr<SavedMemory> saved_;
  std::shared_ptr<RunRecord> last_run_;
  std::list<Plan> plans_;  // The most recently used first.
  std::vector<plan::Bindings::Source> sources_;
};

}  // namespace infer::internal
