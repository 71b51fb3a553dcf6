#pragma once

#include <chrono>

namespace caffe {

/// Measures wall time. That is also right for a GPU, because a Forward has finished when it
/// returns.
class Timer {
 public:
  void Start() {
    if (!running_) start_ = Clock::now();
    running_ = has_run_ = true;
  }

  void Stop() {
    if (running_) elapsed_ = Clock::now() - start_;
    running_ = false;
  }

  // These stop the timer.
  float MicroSeconds() { return Seconds() * 1e6F; }
  float MilliSeconds() { return Seconds() * 1e3F; }
  float Seconds() {
    Stop();
    return elapsed_.count();
  }

  bool running() const { return running_; }
  bool has_run_at_least_once() const { return has_run_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_;
  std::chrono::duration<float> elapsed_{0};
  bool running_ = false;
  bool has_run_ = false;
};

class CPUTimer : public Timer {};

}  // namespace caffe
