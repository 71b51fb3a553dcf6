#include "src/os/resources.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <string>
#include <thread>

namespace infer::os {
namespace {

namespace fs = std::filesystem;

using Limit = std::optional<std::int64_t>;

// "No limit" is the word "max" in version 2, which fails to parse, and -1 or a vast number in 1.

Limit CoresOf(const fs::path& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

Limit MemoryOf(const fs::path& folder) {
  std::int64_t bytes = 0;
  if (!(std::ifstream(folder / "memory.max") >> bytes))
    std::ifstream(folder / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? Limit(bytes) : std::nullopt;
}

Limit Tightest(const fs::path& root, fs::path group, Limit (*limit_of)(const fs::path&)) {
  Limit tightest;
  for (group = group.relative_path();; group = group.parent_path()) {
    if (const Limit limit = limit_of(root / group))
      tightest = std::min(*limit, tightest.value_or(*limit));
    if (group.empty()) return tightest;
  }
}

Limit OwnLimit(const std::string& controller, Limit (*find)(const fs::path&, const fs::path&)) {
  const fs::path root = "/sys/fs/cgroup";
  std::ifstream groups("/proc/self/cgroup");
  Limit limit;
  // A line is "id:controllers:path". Version 2 leaves the controllers empty.
  for (std::string id, controllers, path; !limit && std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (controllers.empty()) {
      limit = find(root, path);
    } else if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      limit = find(root / controller, path);
    }
  }
  return limit;
}

}  // namespace

Limit CgroupCores(const fs::path& root, const fs::path& group) {
  return Tightest(root, group, CoresOf);
}

Limit CgroupMemory(const fs::path& root, const fs::path& group) {
  return Tightest(root, group, MemoryOf);
}

int UsableCores() {
  static const Limit quota = OwnLimit("cpu", CgroupCores);
  cpu_set_t mask;
  const int cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                        ? CPU_COUNT(&mask)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max<int>(1, std::min<std::int64_t>(cores, quota.value_or(cores)));
}

std::size_t L2Bytes() {
  constexpr std::size_t kTypical = 512 << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  const auto reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return kTypical;
}

std::optional<int> NumaNode(std::string pci_id, const fs::path& devices) {
  // Linux writes the id in lower case, with four digits for its domain.
  constexpr std::size_t kLength = std::size("0000:65:00.0") - 1;
  if (pci_id.size() > kLength) pci_id.erase(0, pci_id.size() - kLength);
  std::ranges::transform(pci_id, pci_id.begin(), [](unsigned char c) { return std::tolower(c); });
  int node = -1;
  const bool known = std::ifstream(devices / pci_id / "numa_node") >> node && node >= 0;
  return known ? std::optional(node) : std::nullopt;
}

std::int64_t UsableMemory() {
  const std::int64_t machine = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(machine, OwnLimit("memory", CgroupMemory).value_or(machine));
}

}  // namespace infer::os
