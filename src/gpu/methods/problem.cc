#include "src/gpu/methods/problem.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>

namespace infer::gpu {
namespace {

template <class Op>
Operand Like(const Op& op, Tensor& tensor) {
  return {&tensor, op.count / op.channels, op.channels};
}

template <class Op>
std::vector<Operand> Inputs(Op& op) {
  if constexpr (requires { op.from; }) {
    return {{&op.in, op.count / op.channels / op.to.area() * op.from.area(), op.from.c}};
  } else {
    return {Like(op, op.in)};
  }
}

std::vector<Operand> Inputs(EltwiseKernel& op) {
  return {Like(op, op.in), {&op.second, op.count / op.channels / op.repeats, op.channels}};
}

std::vector<Operand> Inputs(TransposeKernel& op) {
  return {{&op.in, op.count / op.in_channels, op.in_channels}};
}

std::string Text(const plan::Window& window) {
  const auto& [y, x] = window;
  return fmt::format("{}x{} stride {}x{} pad {}x{} dilation {}x{}", y.kernel, x.kernel, y.stride,
                     x.stride, y.pad, x.pad, y.dilation, x.dilation);
}

std::string Text(const ApplyKernel& /*op*/) { return "apply"; }
std::string Text(const TransposeKernel& /*op*/) { return "transpose"; }
std::string Text(const LrnKernel& op) { return fmt::format("LRN of {}", op.lrn.size); }
std::string Text(const NormalizeKernel& op) { return op.softmax ? "softmax" : "normalize"; }

std::string Text(const EltwiseKernel& op) {
  return fmt::format("eltwise {} repeating {}", static_cast<int>(op.eltwise.kind), op.repeats);
}

std::string Text(const PoolKernel& op) {
  return fmt::format("{} pooling {}", op.takes_maximum() ? "max" : "average",
                     Text(op.pooling.window));
}

std::string Text(const ConvolveKernel& op) {
  return fmt::format("{} {} groups {}", op.transposed ? "deconvolution" : "convolution",
                     Text(op.window), op.groups);
}

std::string Text(const Epilogue& epilogue) {
  constexpr std::array kActivations = {"",      " clip",     " leaky",    " sigmoid",
                                       " tanh", " power",    " exp",      " log",
                                       " elu",  " softplus", " threshold"};
  std::string text = fmt::format("{}{}{}{}", epilogue.scale != nullptr ? " scale" : "",
                                 epilogue.bias != nullptr ? " bias" : "",
                                 epilogue.residual.data != nullptr ? " residual" : "",
                                 kActivations.at(static_cast<std::size_t>(epilogue.activation)));
  if (epilogue.activation == Epilogue::Kind::kClip)
    text += fmt::format(" {} to {}", epilogue.low, epilogue.high);
  return text;
}

/// "64 halves", or for a slice "24 floats of 96 at +8".
std::string Text(const Operand& operand) {
  const Tensor& tensor = *operand.tensor;
  std::string text = fmt::format("{} {}", operand.channels, tensor.half ? "halves" : "floats");
  if (tensor.stride != operand.channels) text += fmt::format(" of {}", tensor.stride);
  if (tensor.misalignment() != 0) text += fmt::format(" at +{}", tensor.misalignment());
  return text;
}

template <class Op>
std::string SizeText(const Op& op) {
  const int pixels = op.count / op.channels;
  if constexpr (requires { op.from; }) {
    return fmt::format("{}x{}x{} to {}x{}", pixels / op.to.area(), op.from.h, op.from.w, op.to.h,
                       op.to.w);
  } else {
    return std::to_string(pixels);
  }
}

}  // namespace

std::vector<Operand> OperandsOf(Operation& operation) {
  Epilogue* epilogue = EpilogueOf(operation);
  return std::visit(
      [&](auto& op) {
        std::vector<Operand> operands = Inputs(op);
        if (epilogue != nullptr && epilogue->residual.data != nullptr)
          operands.push_back(Like(op, epilogue->residual));
        operands.push_back(Like(op, op.out));
        return operands;
      },
      operation);
}

Epilogue* EpilogueOf(Operation& operation) {
  return std::visit(
      [](auto& op) -> Epilogue* {
        if constexpr (requires { op.epilogue; }) return &op.epilogue;
        return nullptr;
      },
      operation);
}

Operand WeightsOf(ConvolveKernel& convolution) {
  return {&convolution.weights, convolution.coarse_channels() * convolution.taps(),
          convolution.fine_channels_in_group()};
}

Problem::Problem(Operation operation, Precision precision)
    : geometry(std::visit([](const auto& op) { return Text(op); }, operation)),
      size(std::visit([](const auto& op) { return SizeText(op); }, operation)) {
  if (const Epilogue* epilogue = EpilogueOf(operation)) geometry += Text(*epilogue);
  const std::vector<Operand> operands = OperandsOf(operation);
  for (const Operand& operand : operands) geometry += ", " + Text(operand);
  if (precision == Precision::kTf32) geometry += ", tf32";
  pixels = operands.front().pixels;
}

}  // namespace infer::gpu
