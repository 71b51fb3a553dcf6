#include "src/net/runtime.hpp"

#include <fmt/format.h>

#include "infer/error.hpp"
#include "src/core/mode.hpp"
#include "src/cpu/backend.hpp"
#include "src/gpu/backend.hpp"
#include "src/gpu/survey.hpp"
#include "src/os/resources.hpp"

namespace infer::internal {
namespace {

std::shared_ptr<cpu::Backend> NewCpu(cpu::Isa isa, int threads) {
  constexpr int kMaxThreads = 1024;
  if (threads < 0 || threads > kMaxThreads) {
    throw Error(fmt::format("threads must be from 0 to {}, not {}", kMaxThreads, threads));
  }
  return std::make_shared<cpu::Backend>(isa, threads > 0 ? threads : os::UsableCores());
}

}  // namespace

Runtime::Runtime(const NetOptions& options, cpu::Isa isa, const Runtime* original)
    : options_(options),
      cpu_(NewCpu(isa, options.threads)),
      choices_(original != nullptr ? original->choices_ : std::make_shared<gpu::ChoicesByGpu>()) {
  // A Net that follows the mode waits for its first Forward, as set_device may still be to come.
  if (options.device) Select();
}

cpu::Isa Runtime::isa() const { return cpu_->isa(); }

int Runtime::threads() const { return cpu_->threads(); }

ThreadPool& Runtime::pool() { return cpu_->pool(); }

void Runtime::set_threads(int threads) {
  cpu_ = NewCpu(isa(), threads);
  options_.threads = threads;
}

Device Runtime::device() const { return SelectedDevice(options_.device, selected_); }

void Runtime::Select() {
  const Device wanted = device();
  if (wanted.is_gpu() && options_.reference) {
    RequireVisibleGpu(wanted.ordinal());
    throw Error(wanted.name() + " was requested, but the reference layers run only on the CPU");
  }
  if (wanted.is_gpu()) Gpu(wanted.ordinal());
  selected_ = wanted;
}

std::shared_ptr<plan::Backend> Runtime::backend() const {
  if (selected_.is_gpu()) return gpus_.at(selected_.ordinal());
  return cpu_;
}

gpu::Session* Runtime::session() const {
  return selected_.is_gpu() ? gpus_.at(selected_.ordinal())->session().get() : nullptr;
}

gpu::LayerQueue* Runtime::layer_queue() const {
  return selected_.is_gpu() ? &gpus_.at(selected_.ordinal())->layer_queue() : nullptr;
}

std::vector<std::string> Runtime::GpuWarnings(int ordinal) const {
  return (*choices_)[ordinal].warnings();
}

std::shared_ptr<DeviceMemory> Runtime::device_memory() {
  const Device own = device();
  return Gpu(own.is_gpu() ? own.ordinal() : ChosenGpu())->session();
}

const std::shared_ptr<gpu::Backend>& Runtime::Gpu(int ordinal) {
  gpu::RefuseIfForked(ordinal);
  std::shared_ptr<gpu::Backend>& gpu = gpus_[ordinal];
  if (!gpu) gpu = std::make_shared<gpu::Backend>(ordinal, options_, (*choices_)[ordinal]);
  return gpu;
}

}  // namespace infer::internal
