#include "src/os/fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>

namespace infer::os {
namespace {

std::array<std::mutex, static_cast<std::size_t>(GlobalLock::kCount)> mutexes;

std::atomic<unsigned> forks;

void LockAll() {
  for (std::mutex& mutex : mutexes) mutex.lock();
}

void UnlockAll() {
  for (std::mutex& mutex : mutexes) mutex.unlock();
}

// As the library loads, since a first use might itself be under way at a fork.
[[maybe_unused]] const int registered = pthread_atfork(LockAll, UnlockAll, [] {
  ++forks;
  UnlockAll();
});

}  // namespace

int ProcessId() { return getpid(); }

unsigned ForkCount() { return forks.load(std::memory_order_relaxed); }

void OnForkInChild(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

std::mutex& ForkSafeMutex(GlobalLock which) { return mutexes[static_cast<std::size_t>(which)]; }

}  // namespace infer::os
