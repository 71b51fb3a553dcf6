#include "src/net/run/runtime.hpp"

#include <fmt/format.h>

#include "infer/error.hpp"
#include "src/core/mode.hpp"
#include "src/cpu/backend.hpp"
#include "src/gpu/backend.hpp"
#include "src/gpu/survey.hpp"
#include "src/os/resources.hpp"

namespace infer::internal {
namespace {

int CheckedThreads(int threads) {
  constexpr int kMaxThreads = 1024;
  if (threads < 0 || threads > kMaxThreads) {
    throw Error(fmt::format("threads must be from 0 to {}, not {}", kMaxThreads, threads));
  }
  return threads > 0 ? threads : os::UsableCores();
}

}  // namespace

Runtime::Runtime(const NetOptions& options, cpu::Hardware hardware, const Runtime* original)
    : options_(options),
      cpu_(std::make_shared<cpu::Backend>(hardware, CheckedThreads(options.threads))),
      choices_(original != nullptr ? original->choices_ : std::make_shared<gpu::ChoicesByGpu>()),
      backend_(cpu_) {
  // A Net that follows the mode waits for its first Forward, as set_device may still be to come.
  if (options.device) Select();
}

const cpu::Hardware& Runtime::hardware() const { return cpu_->hardware(); }

ThreadPool& Runtime::pool() { return cpu_->pool(); }

void Runtime::set_threads(int threads) {
  cpu_->set_threads(CheckedThreads(threads));
  options_.threads = threads;
}

Device Runtime::device() const { return SelectedDevice(options_.device, backend_->device()); }

void Runtime::Select() {
  const Device wanted = device();
  if (wanted.is_gpu() && options_.precision == Precision::kInt8) {
    throw Error(wanted.name() +
                " was requested, but int8 runs only on the CPU. On a GPU, fp16 is the fastest");
  }
  if (wanted.is_gpu() && options_.reference) {
    RequireVisibleGpu(wanted.ordinal());
    throw Error(wanted.name() + " was requested, but the reference layers run only on the CPU");
  }
  if (wanted.is_gpu()) {
    backend_ = Gpu(wanted.ordinal());
  } else {
    backend_ = cpu_;
  }
}

void Runtime::RunForward(const std::function<void()>& forward, bool timed) {
  const Device own = backend_->device();
  if (own.is_gpu()) running = gpus_.at(own.ordinal())->session();
  try {
    backend_->RunForward(forward, timed);
  } catch (...) {
    running = nullptr;
    throw;
  }
  running = nullptr;
}

std::shared_ptr<DeviceMemory> Runtime::Open() {
  const Device own = device();
  return Gpu(own.is_gpu() ? own.ordinal() : ChosenGpu())->session();
}

const std::shared_ptr<gpu::Backend>& Runtime::Gpu(int ordinal) {
  gpu::RefuseIfForked(ordinal);
  std::shared_ptr<gpu::Backend>& gpu = gpus_[ordinal];
  if (!gpu) {
    gpu = std::make_shared<gpu::Backend>(
        ordinal, options_, std::shared_ptr<gpu::Choices>(choices_, &(*choices_)[ordinal]));
  }
  return gpu;
}

}  // namespace infer::internal
