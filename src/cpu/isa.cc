#include "src/cpu/isa.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "infer/error.hpp"
#include "src/cpu/kernels.hpp"
#include "src/os/resources.hpp"

namespace infer::cpu {
namespace {

constexpr std::array<std::string_view, 5> kNames = {"scalar", "neon", "sse4", "avx2", "avx512"};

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
  const char* cap = std::getenv("INFER_ISA");
  if (cap != nullptr && *cap != '\0') {
    const auto* name = std::ranges::find(kNames, cap);
    if (name == kNames.end()) {
      throw Error(
          fmt::format(R"(INFER_ISA is "{}", but must be one of {})", cap, fmt::join(kNames, ", ")));
    }
    std::erase_if(available,
                  [&](Isa isa) { return static_cast<int>(isa) > name - kNames.begin(); });
  }
  return available.back();
}

Hardware Hardware::Detect() { return {ChooseIsa(), os::L2Bytes()}; }

}  // namespace infer::cpu
