#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "infer/net.hpp"

namespace infer::cli {

/// What -gpu names in a program that can use several.
struct GpuList {
  bool all = false;
  std::vector<int> ordinals{};

  /// Whether the flag has a form that may stand for several, however many it does.
  bool is_list() const { return all || ordinals.size() > 1; }

  /// The GPUs besides that of `first`, which was loaded with the flags' options. None if that runs
  /// on the CPU, as INFER_DEVICE can make it.
  std::vector<Device> Others(const Net& first) const;
};

/// If `options` asked for a GPU, says on standard error where the last Forward of each Net ran, and
/// what cost it speed.
void SayWhereItRan(std::string_view program, std::span<const Net* const> nets,
                   const NetOptions& options);

inline void SayWhereItRan(std::string_view program, const Net& net, const NetOptions& options) {
  SayWhereItRan(program, std::vector{&net}, options);
}

}  // namespace infer::cli
