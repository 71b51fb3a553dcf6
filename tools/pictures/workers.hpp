#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <vector>

#include "tools/pictures/model.hpp"

namespace pictures {

/// Runs batches on several models side by side, and hands on their results in order.
///
/// A GPU gets a second model, a clone, once its first batch is through. Each has its own
/// stream, so one's batch is uploaded while the other's is computed.
class Workers {
 public:
  /// Called on the thread that owns the Workers.
  using Delivery = std::function<void()>;

  /// Called on any thread, and perhaps a second time after an Error.
  using Job = std::function<Delivery(Model&)>;

  /// `models` have to outlive it. `jobs` is how many there may be.
  Workers(std::vector<Model>& models, std::size_t jobs);

  /// Starts a job, and delivers earlier ones until a model is free for the next.
  void Add(Job job);

  /// Delivers all that are left.
  void Finish();

 private:
  struct Worker {
    Model* model;     // Null for a clone that has been dropped.
    Model* original;  // Itself, unless it is a clone.
    bool may_clone;
  };

  struct Running {
    Worker worker;
    Job job;
    std::future<Delivery> result;
  };

  void DeliverOldest();
  void TryToClone(Worker& worker);
  void DropClones();

  std::size_t jobs_left_;
  bool threaded_;
  std::list<Model> clones_;
  std::deque<Worker> idle_;
  std::deque<Running> running_;  // Last, so that its threads end before the clones go.
};

}  // namespace pictures
