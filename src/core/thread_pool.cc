#include "src/core/thread_pool.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "src/core/denormals.hpp"
#include "src/os/fork.hpp"

namespace infer::internal {
namespace {

/// Long enough to bridge the gaps inside a Forward, where waking a thread would cost more than
/// many a layer takes.
constexpr auto kSpinBeforeSleep = std::chrono::microseconds(500);

/// Polls for a few microseconds.
template <class Condition>
bool SpinBriefly(const Condition& done) {
  for (int i = 0; i < 256; ++i) {
    if (done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return false;
}

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : shares_(threads) {
    try {
      workers_.reserve(threads);
      for (int thread = 1; thread < threads; ++thread) {
        workers_.emplace_back([this, thread] { Serve(thread); });
      }
    } catch (const std::system_error& error) {
      Dismiss();
      throw Error(fmt::format("cannot start {} threads: {}", threads, error.what()));
    } catch (...) {
      Dismiss();
      throw;
    }
  }

  ~Crew() { Dismiss(); }

  /// The child of a fork() has none of the workers: it can neither join them nor trust their mutex.
  bool is_alive() const { return forks_ == os::ForkCount(); }

  bool TryAcquire(int threads) {
    return is_alive() && std::ssize(shares_) == threads &&
           !acquired_.exchange(true, std::memory_order_acquire);
  }

  /// Needs the crew to be acquired, as a new one is, and releases it.
  void Run(int tasks, const void* body, Call call) {
    body_ = body;
    call_ = call;
    const auto threads = std::ssize(shares_);
    for (std::int64_t i = 0; i < threads; ++i) {
      shares_[i].taken.store(0, std::memory_order_relaxed);
      shares_[i].begin = static_cast<int>(tasks * i / threads);
      shares_[i].end = static_cast<int>(tasks * (i + 1) / threads);
    }
    ++round_;
    if (sleepers_ > 0) Wake(called_);
    Work(0);
    ++round_;
    AwaitWorkers();
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    acquired_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  /// Its owner takes tasks from the front and others from the back, so that it gets adjacent ones.
  struct alignas(64) Share {
    static constexpr std::uint64_t kFromBack = std::uint64_t{1} << 32;

    std::atomic<std::uint64_t> taken;  // From the back and from the front, in 32 bits each.
    int begin = 0;
    int end = 0;

    std::optional<int> Take(bool own) {
      const auto some_left = [&](std::uint64_t counts) {
        return std::cmp_less(counts / kFromBack + counts % kFromBack, end - begin);
      };
      if (!some_left(taken.load(std::memory_order_relaxed))) return std::nullopt;
      const std::uint64_t counts = taken.fetch_add(own ? 1 : kFromBack, std::memory_order_relaxed);
      if (!some_left(counts)) return std::nullopt;
      return static_cast<int>(own ? begin + counts % kFromBack : end - 1 - counts / kFromBack);
    }
  };

  void Work(int thread) try {
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      while (const std::optional<int> task = share.Take(i == 0)) call_(body_, *task, thread);
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }

  void Serve(int thread) {
    const FlushDenormals flush;
    for (std::uint64_t seen = 0; AwaitRoundAfter(seen);) {
      seen = round_;
      if (seen % 2 == 0) continue;
      // Sign in, then look again: either Run sees this worker, or the worker sees the loop closed.
      ++working_;
      if (round_ == seen) Work(thread);
      if (--working_ == 0 && caller_sleeps_) Wake(finished_);
    }
  }

  /// Unlike a worker, the caller never yields: on a busy machine that would give another process a
  /// whole time slice in each loop, and nobody can do the caller's work meanwhile.
  void AwaitWorkers() {
    const auto finished = [this] { return working_ == 0; };
    if (SpinBriefly(finished)) return;
    const auto bedtime = std::chrono::steady_clock::now() + kSpinBeforeSleep;
    while (!SpinBriefly(finished)) {
      if (std::chrono::steady_clock::now() < bedtime) continue;
      std::unique_lock lock(mutex_);
      caller_sleeps_ = true;
      finished_.wait(lock, finished);
      caller_sleeps_ = false;
    }
  }

  /// Returns false when it is time to stop.
  bool AwaitRoundAfter(std::uint64_t seen) {
    const auto called = [&] { return round_ != seen || dismissed_; };
    const auto bedtime = std::chrono::steady_clock::now() + kSpinBeforeSleep;
    while (!SpinBriefly(called)) {
      std::this_thread::yield();  // The caller may be waiting for this core.
      if (std::chrono::steady_clock::now() < bedtime) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      called_.wait(lock, called);
      --sleepers_;
    }
    return !dismissed_;
  }

  void Wake(std::condition_variable& sleepers) {
    const std::scoped_lock lock(mutex_);
    sleepers.notify_all();
  }

  void Dismiss() {
    dismissed_ = true;
    Wake(called_);
    for (std::thread& worker : workers_) worker.join();
  }

  unsigned forks_ = os::ForkCount();
  std::atomic<bool> acquired_ = true;
  alignas(64) std::atomic<std::uint64_t> round_;  // Odd while a loop is open.
  std::atomic<bool> dismissed_;
  const void* body_ = nullptr;
  Call call_ = nullptr;
  std::vector<Share> shares_;
  alignas(64) std::atomic<int> working_;
  std::atomic<int> sleepers_;
  std::atomic<bool> caller_sleeps_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::condition_variable finished_;
  std::exception_ptr failure_;  // Of the present loop.
  std::vector<std::thread> workers_;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {}

void ThreadPool::Run(int tasks, const void* body, Call call) {
  if (!crew_ || !crew_->TryAcquire(threads_)) AcquireCrew();
  crew_->Run(tasks, body, call);
}

void ThreadPool::AcquireCrew() {
  static auto& crews = *new std::vector<std::weak_ptr<Crew>>;  // A Net may outlive main.
  // Destroyed after the lock is released, since destroying a crew joins its threads.
  std::vector<std::shared_ptr<Crew>> living;
  std::unique_lock lock(os::ForkSafeMutex(os::GlobalLock::kThreads));
  std::erase_if(crews, [](const auto& crew) { return crew.expired(); });
  for (const std::weak_ptr<Crew>& crew : crews) {
    if (living.emplace_back(crew.lock()) && living.back()->TryAcquire(threads_))
      return crew_.swap(living.back());
  }
  lock.unlock();
  auto delete_if_alive = [](Crew* crew) {
    if (crew->is_alive()) delete crew;
  };
  crew_ = std::unique_ptr<Crew, decltype(delete_if_alive)>(new Crew(threads_), delete_if_alive);
  lock.lock();
  crews.push_back(crew_);
}

}  // namespace infer::internal
