#include "src/gpu/step.hpp"

#include <algorithm>
#include <span>

#include "src/gpu/methods/filters.hpp"
#include "src/plan/faults.hpp"

namespace infer::gpu {

PlanSummary::Step Step::Summary() const {
  PlanSummary::Step summary = op_.Summary(method());
  summary.is_fallback = std::ranges::any_of(chosen_, &Chosen::is_fallback);
  return summary;
}

std::string Step::method() const {
  if (op_.op.is<plan::Input>()) return "input";
  if (op_.op.is<plan::Output>()) return "output";
  return chosen_.empty() ? "kernel" : chosen_.front()->family;
}

std::size_t Step::scratch_bytes() const {
  std::size_t bytes = 0;
  for (const auto& chosen : chosen_) bytes = std::max(bytes, chosen->method->scratch_bytes());
  return bytes;
}

void Step::Prepare(Session& session, Chooser& chooser, const Room& room) {
  tables_ = Tables(session.card(), op_);
  chosen_.clear();  // An earlier try may have run out of memory.
  for (const Kernel& kernel : KernelsOf(op_, tables_, nullptr)) {
    const auto* operation = std::get_if<Operation>(&kernel);
    if (operation == nullptr) continue;
    chosen_.push_back(chooser.Choose(*operation, room));
    if (const auto* convolution = std::get_if<ConvolveKernel>(operation))
      PutWeights(session, *convolution, *chosen_.back()->method);
  }
}

void Step::PutWeights(Session& session, const ConvolveKernel& op, const Method& method) {
  filters_ = PutFilters(session, op_, op, method.filter_layout());
  stored_bias_ = tables_.bias;
  if (!op.out.half || !tables_.bias) return;
  const std::shared_ptr<void> halves = session.card().AllocateRaw(sizeof(Half) * op.channels);
  ConvertBias(session.stream(), op, halves.get());
  stored_bias_ = halves;
}

void Step::Enqueue(Stream& stream, const Frame& frame, void* scratch) const {
  auto chosen = chosen_.begin();
  for (Kernel& kernel : KernelsOf(op_, tables_, &frame)) {
    auto* operation = std::get_if<Operation>(&kernel);
    if (operation == nullptr) {
      stream.Launch(kernel);
      continue;
    }
    const Method& method = *(*chosen++)->method;
    if (auto* convolution = std::get_if<ConvolveKernel>(operation))
      convolution->weights = FiltersAt(*convolution, method.filter_layout(), filters_.get());
    method.Enqueue(stream, *operation, {scratch, stored_bias_.get()});
  }
}

void Step::Check(Session& session) const {
  if (!tables_.strays) return;
  std::vector<float> strays(static_cast<std::size_t>(op_.output.n) * op_.output.c);
  session.Download(tables_.strays.get(), strays.data(), std::span(strays).size_bytes());
  plan::RefuseStrays(op_, strays);
}

}  // namespace infer::gpu
