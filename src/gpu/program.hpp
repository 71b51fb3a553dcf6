#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "src/gpu/backend.hpp"
#include "src/gpu/schedule.hpp"
#include "src/gpu/step.hpp"

namespace infer::gpu {

/// A graph's steps on the GPU, and the CUDA Graph that replays them.
class Program final : public plan::Program {
 public:
  Program(plan::Graph graph, Backend& backend);

  std::vector<PlanSummary::Step> Summary() const override;
  plan::Footprint footprint() const override { return footprint_; }
  plan::SavedValue saved(plan::ValueId value) const override { return saved_.at(value); }
  void Prepare() override;
  void Run(const plan::Bindings& bindings, std::vector<double>* seconds) override;

 private:
  void ChooseMethods();
  void ChooseStreams();
  void Bind(const plan::Bindings& bindings);

  void EnqueueOrReplay();
  void Enqueue(std::size_t step, Stream& stream) const;
  void EnqueueAll() const;

  std::unique_ptr<Recording> Record() const;
  std::unique_ptr<Recording> RecordBranches() const;

  /// Replays a recording on a poisoned arena, and gives the bytes of all outputs.
  std::vector<std::byte> OutputsOf(Recording& recording) const;

  Backend& backend_;
  Session& session_;
  bool may_branch_;
  std::vector<Step> steps_;
  std::size_t chosen_ = 0;  // The steps that have their methods.
  plan::Footprint footprint_;
  std::map<plan::ValueId, plan::SavedValue> saved_;

  std::vector<Turn> turns_;                   // For each step, or none if there is one stream.
  std::vector<std::size_t> scratch_offsets_;  // For each stream.

  Frame frame_;
  Frame last_frame_;
  bool tried_recording_ = false;
  std::unique_ptr<Recording> recording_;
};

}  // namespace infer::gpu
