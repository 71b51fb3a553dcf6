#include "tests/gpu/operations.hpp"

#include <algorithm>
#include <new>

#include "src/gpu/kernels/simple/checks.hpp"

namespace infer::test {
namespace {

alignas(16) std::byte nowhere[16];

std::vector<const float**> TablesOf(gpu::Operation& operation) {
  gpu::Epilogue* epilogue = gpu::EpilogueOf(operation);
  if (epilogue == nullptr) return {};
  std::vector tables = {&epilogue->scale, &epilogue->bias, &epilogue->slopes};
  std::erase_if(tables, [](const float** table) { return *table == nullptr; });
  return tables;
}

/// With the weights, and the output last.
std::vector<gpu::Operand> AllOperandsOf(gpu::Operation& operation) {
  std::vector<gpu::Operand> operands = gpu::OperandsOf(operation);
  if (auto* convolution = std::get_if<gpu::ConvolveKernel>(&operation))
    operands.insert(operands.begin(), gpu::WeightsOf(*convolution));
  return operands;
}

}  // namespace

gpu::Tensor Storage::Of(int channels) const {
  return {&nowhere[offset * (half ? 2 : 4) % 16], channels + gap, half};
}

gpu::Epilogue Storage::EpilogueOf(gpu::Epilogue::Kind activation, int channels,
                                  bool residual) const {
  static const float kTable = 0;
  return {.bias = &kTable,
          .residual = residual ? Of(channels) : gpu::Tensor{},
          .activation = activation,
          .high = INFINITY,
          .parameter = 2,
          .slopes = activation == gpu::Epilogue::Kind::kLeaky ? &kTable : nullptr};
}

gpu::ConvolveKernel ConvolutionOf(const ConvolutionShape& shape, const Storage& storage,
                                  const gpu::Epilogue& epilogue) {
  const auto length = [&](const plan::Slide& slide, int from) {
    const int reach = (slide.kernel - 1) * slide.dilation + 1 - 2 * slide.pad;
    return shape.transposed ? (from - 1) * slide.stride + reach : (from - reach) / slide.stride + 1;
  };
  const gpu::Map to{length(shape.window.y, shape.from.h), length(shape.window.x, shape.from.w),
                    shape.outputs};
  const int depth = (shape.transposed ? to.c : shape.from.c) / shape.groups;
  return {shape.pictures * to.area() * to.c,
          to.c,
          shape.window,
          shape.groups,
          shape.transposed,
          shape.from,
          to,
          storage.Of(shape.from.c),
          Storage{storage.half}.Of(depth),
          storage.Of(to.c),
          epilogue};
}

gpu::PoolKernel PoolingOf(int pictures, const gpu::Map& from, const plan::Pooling& pooling,
                          const Storage& storage) {
  const auto windows = [](const plan::Slide& slide, int length) {
    return gpu::DivideUp(length + 2 * slide.pad - slide.kernel, slide.stride) + 1;
  };
  const gpu::Map to{windows(pooling.window.y, from.h), windows(pooling.window.x, from.w), from.c};
  return {pictures * to.area() * to.c, to.c, pooling, from, to, storage.Of(to.c), storage.Of(to.c)};
}

OnHost::OnHost(const gpu::Operation& operation) : operation_(operation) {
  const std::vector<gpu::Operand> operands = AllOperandsOf(operation_);
  for (const gpu::Operand& operand : operands) {
    output_ = Place(operand);
    if (&operand != &operands.back()) FillWithNoise(operand);
  }
  for (const float** table : TablesOf(operation_)) {
    gpu::Tensor tensor = Storage().Of(operands.back().channels);
    const gpu::Operand operand{&tensor, 1, tensor.stride};
    Place(operand);
    FillWithNoise(operand);
    *table = static_cast<const float*>(tensor.data);
  }
}

gpu::Operation OnHost::Moved(
    const std::function<std::byte*(std::span<const std::byte>)>& move) const {
  gpu::Operation moved = operation_;
  auto array = arrays_.begin();
  for (const gpu::Operand& operand : AllOperandsOf(moved))
    operand.tensor->data = move(*array++) + operand.tensor->misalignment();
  for (const float** table : TablesOf(moved))
    *table = reinterpret_cast<const float*>(move(*array++));
  return moved;
}

std::span<std::byte> OnHost::Allocate(std::size_t bytes) {
  constexpr std::align_val_t kAlignment{256};
  owned_.emplace_back(static_cast<std::byte*>(operator new(bytes, kAlignment)),
                      [](std::byte* data) { operator delete(data, kAlignment); });
  const std::span memory(owned_.back().get(), bytes);
  std::ranges::fill(memory, std::byte{gpu::kPoisonByte});
  return memory;
}

std::span<std::byte> OnHost::Place(const gpu::Operand& operand) {
  const int misalignment = operand.tensor->misalignment();
  const std::span values =
      arrays_.emplace_back(Allocate(misalignment + operand.bytes())).subspan(misalignment);
  operand.tensor->data = values.data();
  return values;
}

void OnHost::FillWithNoise(const gpu::Operand& operand) {
  const gpu::NoiseKernel noise{operand.pixels * operand.channels, gpu::Divisor(operand.channels),
                               static_cast<std::uint32_t>(arrays_.size()), 1, *operand.tensor};
  for (int i = 0; i < noise.count; ++i) noise(i);
}

}  // namespace infer::test
