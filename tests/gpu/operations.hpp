#pragma once

// Operations for tests that run kernels and methods without a Net.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "src/gpu/methods/problem.hpp"

namespace infer::test {

/// How an operation's tensors lie in memory.
struct Storage {
  bool half = false;
  int gap = 0;     // Values between one pixel and the next.
  int offset = 0;  // Values past a multiple of 16 bytes.

  /// A tensor that points nowhere yet, as those of a step do while its method is chosen.
  gpu::Tensor Of(int channels) const;

  /// An epilogue with a bias, and with slopes if the activation needs them.
  gpu::Epilogue EpilogueOf(gpu::Epilogue::Kind activation, int channels, bool residual) const;
};

struct ConvolutionShape {
  int pictures;
  gpu::Map from;
  int outputs;
  plan::Window window;
  int groups = 1;
  bool transposed = false;
};

gpu::ConvolveKernel ConvolutionOf(const ConvolutionShape& shape, const Storage& storage,
                                  const gpu::Epilogue& epilogue);

/// The output's size is rounded up, as Caffe does by default.
gpu::PoolKernel PoolingOf(int pictures, const gpu::Map& from, const plan::Pooling& pooling,
                          const Storage& storage);

inline plan::Window Square(int kernel, int stride = 1, int pad = 0, int dilation = 1) {
  return {{kernel, stride, pad, dilation}, {kernel, stride, pad, dilation}};
}

/// An operation on values in the host's memory: noise, with poison in the gaps and in the output.
/// Each array is an allocation of just its size.
class OnHost {
 public:
  explicit OnHost(const gpu::Operation& operation);

  const gpu::Operation& operation() const { return operation_; }

  /// The same with each array moved to where `move` says.
  gpu::Operation Moved(const std::function<std::byte*(std::span<const std::byte>)>& move) const;

  /// More memory, poisoned, for as long as this lives.
  std::span<std::byte> Allocate(std::size_t bytes);

  /// From the output's first value to its last.
  std::span<std::byte> output() const { return output_; }

 private:
  std::span<std::byte> Place(const gpu::Operand& operand);
  void FillWithNoise(const gpu::Operand& operand);

  gpu::Operation operation_;
  std::vector<std::shared_ptr<std::byte>> owned_;
  std::vector<std::span<std::byte>> arrays_;
  std::span<std::byte> output_;
};

}  // namespace infer::test
