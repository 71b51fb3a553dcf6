#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "src/gpu/methods/chooser.hpp"
#include "src/gpu/op_kernels.hpp"

namespace infer::gpu {

/// One op on the GPU: its kernels, each with the method that was chosen for it.
class Step {
 public:
  explicit Step(plan::PlacedOp op) : op_(std::move(op)) {}

  const plan::PlacedOp& op() const { return op_; }

  // These are known after Prepare.
  PlanSummary::Step Summary() const;
  std::string method() const;
  std::size_t scratch_bytes() const;

  /// Chooses the methods, and uploads what they need.
  void Prepare(Session& session, Chooser& chooser, const Room& room);

  /// Neither allocates on the GPU nor waits for it, so that it can be recorded.
  void Enqueue(Stream& stream, const Frame& frame, void* scratch) const;

  /// Called once the whole program is queued. Throws if the step has met values that it refuses,
  /// and waits for the GPU only if there may be such.
  void Check(Session& session) const;

 private:
  void PutWeights(Session& session, const ConvolveKernel& op, const Method& method);

  plan::PlacedOp op_;
  Tables tables_;
  std::vector<std::shared_ptr<const Chosen>> chosen_;  // For each kernel that is an Operation.
  std::shared_ptr<const void> filters_;
  std::shared_ptr<const void> stored_bias_;  // In the type of the values.
};

}  // namespace infer::gpu
