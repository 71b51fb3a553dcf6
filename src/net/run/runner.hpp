#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "src/net/run/segment.hpp"

namespace infer::internal {

/// Cuts a Net's layers into *stages*, each a segment or one plain layer, and runs those in order.
class Runner {
 public:
  /// All four have to outlive it.
  Runner(const format::Model& model, Wiring& wiring, WeightStore& weights, Runtime& runtime);

  // As in Net. The two that run return false if they were cancelled.
  void Reshape();
  void Prepare();
  bool Forward(plan::Cancellation cancellation, StepTimes* times = nullptr);
  bool ForwardFromTo(int start, int end, plan::Cancellation cancellation);
  RunReport Report() const;
  float Loss() const;

  /// Fills in the steps and the working memory.
  void Summarize(PlanSummary& summary);

  const BlobTracker& blobs() const { return blobs_; }

  /// Runs in int8 from now on, or with nothing, in floats.
  void set_quantization(std::optional<Quantization> quantization);
  const std::optional<Quantization>& quantization() const { return quantization_; }

 private:
  struct Stage {
    std::unique_ptr<Segment> segment;
    Node* node = nullptr;
  };

  /// The stages of layers [first, end) on one kind of device.
  struct Schedule {
    std::size_t first = 0;
    std::size_t end = 0;
    bool partial = false;  // Then it fills every blob that it writes.
    std::optional<bool> on_gpu{};
    std::vector<Stage> stages{};
  };

  /// Brings the schedule up to date with the selected device and with the weights.
  void Update(Schedule& schedule);
  void FormStages(Schedule& schedule);
  void DropPlans();

  /// Calls `visit(stage)` for each stage of a whole Forward, without running any.
  template <class Visit>
  void PlanStages(const Visit& visit);

  bool Run(const Schedule& schedule, plan::Cancellation cancellation, std::vector<double>* seconds);
  void RunStage(const Stage& stage, plan::Cancellation cancellation, std::vector<double>* seconds);

  const format::Model& model_;
  Wiring& wiring_;
  WeightStore& weights_;
  Runtime& runtime_;
  BlobTracker blobs_;
  std::optional<Quantization> quantization_;
  Schedule whole_;
  Schedule partial_;  // Of the last ForwardFromTo.
  unsigned planned_weights_ = 0;

  // Of the last run.
  const plan::Backend* last_backend_ = nullptr;
  std::vector<std::optional<Device>> ran_on_;  // For each layer.
};

}  // namespace infer::internal
