#pragma once

#include <memory>

namespace infer::internal {

/// Runs loops on several threads. One thread uses a pool at a time, and works along.
///
/// Each thread starts on its own contiguous share of the tasks, so that it meets the same rows
/// from one layer to the next, and then takes what others have left. Nobody waits for a worker
/// that has not started, so a busy machine slows a loop down but does not stall it.
///
/// Pools of one size share their workers: each loop takes a *crew* of them that no other loop is
/// using, and starts a new one only if there is none. So any number of Nets that run in turn have
/// one crew, and Nets that run at the same time do not wait for each other. Workers flush
/// denormals, sleep when idle, start anew after fork(), and end with the last pool that used them.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);

  int threads() const { return threads_; }

  /// Calls `body(task, thread)` for each task in [0, tasks), with `thread` in [0, threads()).
  /// Allocates nothing once the workers run. If `body` throws, so does this, once no thread is in
  /// it any more; other tasks may have run or not.
  template <class Body>
  void ForEach(int tasks, const Body& body) {
    if (tasks <= 1 || threads_ == 1) {
      for (int task = 0; task < tasks; ++task) body(task, 0);
      return;
    }
    Run(tasks, &body, [](const void* erased, int task, int thread) {
      (*static_cast<const Body*>(erased))(task, thread);
    });
  }

 private:
  using Call = void (*)(const void* body, int task, int thread);
  class Crew;

  void Run(int tasks, const void* body, Call call);
  void AcquireCrew();

  int threads_;
  std::shared_ptr<Crew> crew_;  // That of the last loop.
};

}  // namespace infer::internal
