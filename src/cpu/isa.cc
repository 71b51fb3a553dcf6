#include "src/cpu/isa.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "infer/error.hpp"
#include "src/cpu/kernels.hpp"
#include "src/os/resources.hpp"

namespace infer::cpu {
namespace {

constexpr std::array<std::string_view, 5> kNames = {"scalar", "neon", "sse4", "avx2", "avx512"};
constexpr std::array<std::string_view, 3> kDotProductNames = {"emulated", "native", "amx"};

/// The index of the name that an environment variable holds, or else the last.
int Cap(const char* variable, std::span<const std::string_view> names) {
  const char* cap = std::getenv(variable);
  const auto name =
      cap == nullptr || *cap == '\0' ? names.end() - 1 : std::ranges::find(names, cap);
  if (name == names.end()) {
    throw Error(
        fmt::format(R"({} is "{}", but must be one of {})", variable, cap, fmt::join(names, ", ")));
  }
  return static_cast<int>(name - names.begin());
}

}  // namespace

std::string_view Name(Isa isa) { return kNames.at(static_cast<std::size_t>(isa)); }

std::vector<Isa> AvailableIsas() {
  std::vector<Isa> available;
  for (const Isa isa : {Isa::kScalar, Isa::kNeon, Isa::kSse4, Isa::kAvx2, Isa::kAvx512}) {
    if (KernelsFor(isa) != nullptr) available.push_back(isa);
  }
  return available;
}

Isa ChooseIsa() {
  std::vector<Isa> available = AvailableIsas();
  const int cap = Cap("INFER_ISA", kNames);
  std::erase_if(available, [&](Isa isa) { return static_cast<int>(isa) > cap; });
  return available.back();
}

Hardware Hardware::Detect() {
  return {ChooseIsa(), os::L2Bytes(),
          static_cast<DotProduct>(Cap("INFER_DOT_PRODUCT", kDotProductNames))};
}

}  // namespace infer::cpu
