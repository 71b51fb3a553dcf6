#pragma once

#include <map>
#include <memory>
#include <utility>

#include "infer/net.hpp"
#include "src/core/device_memory.hpp"
#include "src/core/pins.hpp"
#include "src/cpu/isa.hpp"
#include "src/plan/backend.hpp"

namespace infer::cpu {
class Backend;
}  // namespace infer::cpu

namespace infer::gpu {
class Backend;
class ChoicesByGpu;
}  // namespace infer::gpu

namespace infer::internal {

class ThreadPool;

/// Where one Net runs. It keeps a back end for each device that the Net has used, and is the only
/// part of src/net that knows their classes.
class Runtime final : public DeviceHandle {
 public:
  /// While one lives, this thread is running the Net's own code and not its caller's.
  class Scope {
   public:
    explicit Scope(Runtime& runtime, Actor actor = Actor::kLayer)
        : runtime_(runtime),
          outer_actor_(std::exchange(runtime.actor_, actor)),
          outer_handle_(std::exchange(current(), &runtime)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    ~Scope() {
      runtime_.actor_ = outer_actor_;
      current() = outer_handle_;
    }

   private:
    Runtime& runtime_;
    Actor outer_actor_;
    DeviceHandle* outer_handle_;
  };

  /// A clone's shares the choices of methods that were made for its `original`.
  Runtime(const NetOptions& options, cpu::Hardware hardware, const Runtime* original);

  const NetOptions& options() const { return options_; }
  const Actor& actor() const { return actor_; }
  const cpu::Hardware& hardware() const;
  ThreadPool& pool();
  void set_threads(int threads);

  /// Where a Forward from this thread would run.
  Device device() const;

  /// Makes the back end of `device()` the current one, or throws why it cannot be.
  void Select();

  const std::shared_ptr<plan::Backend>& backend() const { return backend_; }

  /// As Backend::RunForward, with `running` set meanwhile.
  void RunForward(const std::function<void()>& forward, bool timed);

  std::shared_ptr<DeviceMemory> Open() override;

 private:
  const std::shared_ptr<gpu::Backend>& Gpu(int ordinal);

  NetOptions options_;
  std::shared_ptr<cpu::Backend> cpu_;
  std::shared_ptr<gpu::ChoicesByGpu> choices_;
  std::map<int, std::shared_ptr<gpu::Backend>> gpus_;
  std::shared_ptr<plan::Backend> backend_;
  Actor actor_ = Actor::kCaller;
};

}  // namespace infer::internal
