#include "src/core/budget.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string>
#include <utility>

#include "infer/error.hpp"
#include "src/os/resources.hpp"

namespace infer::internal {
namespace {

std::atomic<std::size_t> limit;
std::atomic<std::size_t> in_use;

/// "1048576", "1024K" or "1M".
std::size_t ParseBytes(const std::string& text) {
  constexpr std::string_view kUnits = "KMGT";
  const char* end = text.data() + text.size();
  std::size_t count = 0;
  const char* rest = std::from_chars(text.data(), end, count).ptr;
  const std::size_t unit =
      end - rest == 1 ? kUnits.find(std::toupper(static_cast<unsigned char>(*rest))) + 1 : 0;
  if (count == 0 || (rest != end && unit == 0) ||
      count > std::numeric_limits<std::size_t>::max() >> (10 * unit)) {
    throw Error(
        fmt::format(R"(INFER_MEMORY_LIMIT is "{}", but must be a size such as 800M or 4G)", text));
  }
  return count << (10 * unit);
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
