#include "src/core/budget.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "infer/error.hpp"
#include "src/core/errors.hpp"
#include "src/os/resources.hpp"

namespace infer::internal {
namespace {

std::atomic<std::size_t> limit;
std::atomic<std::size_t> in_use;

/// "1048576", "1024K", "0.5G", "4GB" or "4 GiB". Every unit is a power of 1024.
std::size_t ParseBytes(std::string_view text) {
  constexpr std::string_view kPrefixes = "KMGT";
  const char* end = std::to_address(text.end());
  double bytes = 0;
  const char* rest =
      std::from_chars(std::to_address(text.begin()), end, bytes, std::chars_format::fixed).ptr;
  std::string unit;
  for (const unsigned char c : std::string_view(rest, end)) {
    if (std::isspace(c) == 0) unit += static_cast<char>(std::toupper(c));
  }
  if (const std::size_t prefix = kPrefixes.find(unit[0]); prefix != std::string_view::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(prefix + 1));
    unit.erase(0, unit.substr(1).starts_with('I') ? 2 : 1);
  }
  const bool in_range =
      bytes >= 1 && bytes < static_cast<double>(std::numeric_limits<std::size_t>::max());
  if (in_range && (unit.empty() || unit == "B")) return static_cast<std::size_t>(bytes);
  // It has a location, so that the file which is being read is not blamed.
  throw LocatedError(
      "INFER_MEMORY_LIMIT",
      fmt::format(R"(it is "{}", but must be a size such as 800M, 4GB or 0.5G)", text));
}

std::size_t LookUpLimit() {
  const char* given = std::getenv("INFER_MEMORY_LIMIT");
  if (given != nullptr && *given != '\0') return ParseBytes(given);
  return static_cast<std::size_t>(os::UsableMemory()) / 8 * 7;  // The program needs some too.
}

std::string Mebibytes(std::size_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

[[noreturn]] void FailPastLimit(std::string_view cause) {
  throw Error(fmt::format("out of memory: {}, and the limit is {} (INFER_MEMORY_LIMIT sets it)",
                          cause, Mebibytes(limit)));
}

}  // namespace

std::size_t MemoryLimit() {
  if (limit == 0) limit = LookUpLimit();
  return limit;
}

void SetMemoryLimit(std::size_t bytes) { limit = bytes; }

std::size_t MemoryInUse() { return in_use; }

void RequireWithinLimit(std::size_t bytes, std::string_view what) {
  if (bytes > MemoryLimit()) FailPastLimit(fmt::format("{} would take {}", what, Mebibytes(bytes)));
}

Charge::Charge(std::size_t bytes) : bytes_(bytes) {
  const std::size_t most = MemoryLimit();
  std::size_t used = in_use;
  do {
    if (bytes > most || used > most - bytes) {
      FailPastLimit(
          fmt::format("{} are needed beside the {} in use", Mebibytes(bytes), Mebibytes(used)));
    }
  } while (!in_use.compare_exchange_weak(used, used + bytes));
}

Charge::Charge(Charge&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}

Charge::~Charge() { in_use -= bytes_; }

}  // namespace infer::internal
