#include "src/net/run/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "infer/error.hpp"
#include "src/core/errors.hpp"
#include "src/core/mode.hpp"
#include "src/cpu/backend.hpp"
#include "src/gpu/backend.hpp"
#include "src/gpu/survey.hpp"
#include "src/os/resources.hpp"

namespace infer::internal {
namespace {

constexpr int kMaxThreads = 1024;

/// The number that `text` is, or 0 if it is none that could count threads.
int ParseThreads(std::string_view text) {
  int threads = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, threads);
  return error == std::errc() && end == last && threads > 0 && threads <= kMaxThreads ? threads : 0;
}

int DefaultThreads() {
  if (const char* own = std::getenv("INFER_THREADS"); own != nullptr && *own != '\0') {
    if (const int threads = ParseThreads(own); threads > 0) return threads;
    throw LocatedError("INFER_THREADS",
                       fmt::format(R"(it is "{}", but must be from 1 to {})", own, kMaxThreads));
  }
  // OpenMP's is a list, for nested loops. As OpenMP does, this passes over a value that is not
  // valid.
  const char* open_mp = std::getenv("OMP_NUM_THREADS");
  const std::string_view list = open_mp != nullptr ? open_mp : "";
  const int limit = ParseThreads(list.substr(0, list.find(',')));
  return std::min(os::UsableCores(), limit > 0 ? limit : kMaxThreads);
}

int CheckedThreads(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    throw Error(fmt::format("threads must be from 0 to {}, not {}", kMaxThreads, threads));
  }
  return threads > 0 ? threads : DefaultThreads();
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
