#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <set>
#include <thread>
#include <vector>

#include "src/core/thread_pool.hpp"
#include "src/os/resources.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using internal::ThreadPool;
using os::CgroupCores;

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 9}) {
    ThreadPool pool(threads);
    for (int round = 0; round < 2000; ++round) {
      std::vector<int> runs(round % 40);
      std::vector<int> by_thread(threads);
      pool.ForEach(round % 40, [&](int task, int thread) {
        ++runs[task];
        ++by_thread.at(thread);
      });
      ASSERT_EQ(std::ranges::count(runs, 1), std::ssize(runs));
    }
  }
}

TEST(ThreadPool, WakesAllItsWorkersAfterTheyFellAsleep) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::latch all_here(3);
    std::atomic<int> seen = 0;
    pool.ForEach(3, [&](int /*task*/, int thread) {
      seen |= 1 << thread;
      all_here.arrive_and_wait();
    });
    EXPECT_EQ(seen, 0b111);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPool, WakesACallerThatFellAsleepWaitingForASlowWorker) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::latch all_here(3);
    std::vector<int> done(3);
    pool.ForEach(3, [&](int /*task*/, int thread) {
      all_here.arrive_and_wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(5 * thread));
      done[thread] = 1;
    });
    EXPECT_EQ(done, std::vector({1, 1, 1}));
  }
}

/// The threads that run a loop in which each waits for all the others.
std::set<std::thread::id> ThreadsOf(internal::ThreadPool& pool, const std::function<void()>& body) {
  std::vector<std::thread::id> ids(pool.threads());
  std::latch all_in(pool.threads());
  pool.ForEach(pool.threads(), [&](int /*task*/, int thread) {
    all_in.arrive_and_wait();
    ids[thread] = std::this_thread::get_id();
    if (thread == 0) body();
  });
  return {ids.begin() + 1, ids.end()};
}

TEST(ThreadPool, SharesWorkersWithOtherPoolsUnlessTheyAreBusy) {
  internal::ThreadPool first(3);
  internal::ThreadPool second(3);
  const std::set<std::thread::id> workers = ThreadsOf(first, [] {});
  EXPECT_EQ(ThreadsOf(second, [] {}), workers);
  std::set<std::thread::id> others;
  ThreadsOf(first, [&] { others = ThreadsOf(second, [] {}); });
  ASSERT_EQ(others.size(), 2);
  for (const std::thread::id worker : others) EXPECT_FALSE(workers.contains(worker));
}

TEST(CgroupCores, IsTheTightestOnTheWayToTheRootRoundedUp) {
  const TempDir root;
  std::filesystem::create_directories(root.path() / "pod/job");
  root.Write("pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCores(root.path(), "/pod/job"), std::nullopt);
  root.Write("cpu.max", "800000 100000\n");
  root.Write("pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(CgroupCores(root.path(), "/pod/job"), 3);
}

TEST(CgroupCores, ReadsVersion1) {
  const TempDir root;
  root.Write("cpu.cfs_period_us", "100000\n");
  root.Write("cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCores(root.path(), "/"), std::nullopt);
  root.Write("cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(CgroupCores(root.path(), "/not/visible/here"), 2);
}

TEST(CgroupMemory, IsTheTightestInEitherVersion) {
  const TempDir root;
  std::filesystem::create_directories(root.path() / "pod");
  root.Write("pod/memory.max", "max\n");
  EXPECT_EQ(os::CgroupMemory(root.path(), "/pod"), std::nullopt);
  root.Write("memory.limit_in_bytes", "8589934592\n");
  EXPECT_EQ(os::CgroupMemory(root.path(), "/pod"), std::int64_t{8} << 30);
  root.Write("pod/memory.max", "1000\n");
  EXPECT_EQ(os::CgroupMemory(root.path(), "/pod"), 1000);
}

TEST(ThreadPool, PassesOnWhatAnyThreadThrowsAndGoesOn) {
  ThreadPool pool(3);
  for (int bad = 0; bad < 30; ++bad) {
    const auto body = [bad](int task, int /*thread*/) {
      if (task == bad) throw Error("bad");
    };
    EXPECT_EQ(ErrorOf([&] { pool.ForEach(30, body); }), "bad");
    EXPECT_NO_THROW(pool.ForEach(bad, body));
  }
}

}  // namespace
}  // namespace infer::test
