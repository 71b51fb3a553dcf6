#include "src/gpu/layer_queue.hpp"

#include <numeric>

#include "src/core/storage.hpp"
#include "src/gpu/methods/choices.hpp"
#include "src/gpu/methods/selection_trial.hpp"

namespace infer::gpu {

std::vector<int> LayerQueue::Download(const int* values, int count) {
  std::vector<int> copy(count);
  session_.Download(values, copy.data(), std::span(copy).size_bytes());
  return copy;
}

float* LayerQueue::Output(Blob& top) {
  internal::StorageOf(top).Discard();
  return top.mutable_gpu_data();
}

SelectKernel LayerQueue::Select(SelectKernel kernel) {
  // One thread gets through this many scores in the time that a block takes to start and to sort.
  constexpr std::size_t kLeastWorkForBlock = 512;
  // And this many lists, as a segmentation has, fill a card with one thread each, for few passes.
  constexpr int kListsThatFillCard = 1 << 15;
  const bool fast = std::size_t{1} * kernel.length * kernel.most >= kLeastWorkForBlock &&
                    (kernel.count < kListsThatFillCard || kernel.most > 8);
  kernel.keys = Scratch<Key>(std::size_t{1} * kernel.count * kernel.most);
  kernel.found = Scratch<int>(kernel.count);
  fast&& FastKernelsPass() ? Launch(BlockForEachList<SelectKernel>{kernel}) : Launch(kernel);
  return kernel;
}

SuppressKernel LayerQueue::Suppress(SuppressKernel kernel) {
  kernel.ranks = Scratch<int>(std::size_t{1} * kernel.count * kernel.most);
  kernel.kept = Scratch<int>(kernel.count);
  FastKernelsPass() ? Launch(BlockForEachList<SuppressKernel>{kernel}) : Launch(kernel);
  return kernel;
}

std::vector<int> LayerQueue::FirstRows(const SuppressKernel& suppression) {
  std::vector<int> rows = Download(suppression.kept, suppression.count);
  rows.push_back(0);
  std::exclusive_scan(rows.begin(), rows.end(), rows.begin(), 0);
  return rows;
}

bool LayerQueue::FastKernelsPass() {
  if (!fast_kernels_pass_) {
    fast_kernels_pass_ = SelectionKernelsPass(session_);
    if (!*fast_kernels_pass_) {
      choices_.Warn(
          "top-k selection and non-maximum suppression run on slow kernels, as the fast ones "
          "failed "
          "their check on this GPU");
    }
  }
  return *fast_kernels_pass_;
}

}  // namespace infer::gpu
