#pragma once

// Leads from a Kernel to its code. Only a module includes this, with a launcher that has
//
//   ForEach(functor)   calls functor(i) for each i below functor.count
//   Blocks(kernel)     runs a fast kernel, as fast/common.hpp describes

#include <variant>

#include "src/gpu/kernels/fast/depthwise.hpp"
#include "src/gpu/kernels/fast/elementwise.hpp"
#include "src/gpu/kernels/fast/implicit_gemm.hpp"
#include "src/gpu/kernels/fast/normalization.hpp"
#include "src/gpu/kernels/fast/pad_channels.hpp"
#include "src/gpu/kernels/fast/pooling.hpp"
#include "src/gpu/kernels/fast/selection.hpp"
#include "src/gpu/kernels/fast/transpose.hpp"
#include "src/gpu/kernels/fast/winograd.hpp"
#include "src/gpu/kernels/kernel.hpp"

namespace infer::gpu {

template <class Launcher>
struct Dispatcher {
  Launcher& launcher;

  template <class Functor>
  void operator()(const Functor& functor) const {
    launcher.ForEach(functor);
  }

  void operator()(const Operation& operation) const {
    std::visit([&]<class Op>(const Op& op) { launcher.ForEach(ByDefinition<Op>(op)); }, operation);
  }

  void operator()(const SampleKernel& kernel) const {
    std::visit([&]<class Op>(
                   const Op& op) { launcher.ForEach(Sampler<Op>{kernel.count, op, kernel.out}); },
               kernel.operation);
  }

  void operator()(const FastKernel& kernel) const {
    std::visit([&](const auto& op) { Fast(op, kernel.form); }, kernel.operation);
  }

  void operator()(const WinogradKernel& kernel) const { fast::Launch(kernel, launcher); }
  void operator()(const ImplicitGemmKernel& kernel) const { fast::Launch(kernel, launcher); }
  void operator()(const PadChannelsKernel& kernel) const {
    launcher.Blocks(fast::PadChannels(kernel));
  }

  void operator()(const BlockForEachList<SelectKernel>& kernel) const {
    launcher.Blocks(fast::Select{kernel.simple});
  }

  void operator()(const BlockForEachList<SuppressKernel>& kernel) const {
    launcher.Blocks(fast::Suppress{kernel.simple});
  }

 private:
  template <class Op>
  void Fast(const Op& op, FastKernel::Form /*form*/) const {
    fast::Launch(op, launcher);
  }

  void Fast(const PoolKernel& op, FastKernel::Form form) const {
    fast::Launch(op, form == FastKernel::Form::kWholeMap, launcher);
  }

  void Fast(const ConvolveKernel& op, FastKernel::Form form) const {
    fast::Launch(op, form == FastKernel::Form::kFourPixels, launcher);
  }
};

template <class Launcher>
void Dispatch(const Kernel& kernel, Launcher& launcher) {
  std::visit(Dispatcher<Launcher>{launcher}, kernel);
}

}  // namespace infer::gpu
