#include "tools/pictures/workers.hpp"

#include <utility>

#include "infer/error.hpp"

namespace pictures {

Workers::Workers(std::vector<Model>& models, std::size_t jobs)
    : jobs_left_(jobs), threaded_(models.size() > 1 || models.front().net().device().is_gpu()) {
  for (Model& model : models) idle_.push_back({&model, &model, model.net().device().is_gpu()});
}

void Workers::Add(Job job) {
  const Worker worker = idle_.front();
  idle_.pop_front();
  --jobs_left_;
  auto result = std::async(threaded_ ? std::launch::async : std::launch::deferred, job,
                           std::ref(*worker.model));
  running_.push_back({worker, std::move(job), std::move(result)});
  while (idle_.empty()) DeliverOldest();
}

void Workers::Finish() {
  while (!running_.empty()) DeliverOldest();
}

void Workers::DeliverOldest() {
  Running oldest = std::move(running_.front());
  running_.pop_front();
  Delivery delivery;
  try {
    delivery = oldest.result.get();
  } catch (const infer::Error&) {
    if (!threaded_ || (clones_.empty() && oldest.worker.model != nullptr)) throw;
    // The GPU may have room for one model only. Any other error comes again.
    DropClones();
    delivery = oldest.job(*oldest.worker.original);
    if (oldest.worker.model != oldest.worker.original) oldest.worker.model = nullptr;
  }
  if (oldest.worker.model != nullptr) {
    TryToClone(oldest.worker);
    idle_.push_back(oldest.worker);
  }
  delivery();
}

void Workers::TryToClone(Worker& worker) {
  if (!std::exchange(worker.may_clone, false) || jobs_left_ <= idle_.size() + 1) return;
  try {
    clones_.push_back(worker.original->Clone());
  } catch (const infer::Error&) {
    return;  // There is no room for it, and the original does the work alone.
  }
  idle_.push_back({&clones_.back(), worker.original, false});
}

void Workers::DropClones() {
  const auto is_clone = [](const Worker& worker) { return worker.model != worker.original; };
  for (Running& other : running_) {
    other.result.wait();
    other.worker.may_clone = false;
    if (is_clone(other.worker)) other.worker.model = nullptr;
  }
  std::erase_if(idle_, is_clone);
  clones_.clear();
}

}  // namespace pictures
