#pragma once

// How much of the machine this process may use.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace infer::os {

/// Its affinity mask, capped by its cgroup's quota.
int UsableCores();

/// In bytes: the machine's memory, capped by the cgroup's.
std::int64_t UsableMemory();

/// The size of one core's L2 cache, or a typical one if the system does not say.
std::size_t L2Bytes();

/// The NUMA node of a PCI device, if the firmware says. `devices` is where sysfs lists them.
std::optional<int> NumaNode(std::string pci_id,
                            const std::filesystem::path& devices = "/sys/bus/pci/devices");

// The tightest limit of the cgroup `group` and those above it, in a hierarchy (version 1 or 2) that
// is mounted at `root`. A CPU quota is rounded up to cores.
std::optional<std::int64_t> CgroupCores(const std::filesystem::path& root,
                                        const std::filesystem::path& group);
std::optional<std::int64_t> CgroupMemory(const std::filesystem::path& root,
                                         const std::filesystem::path& group);

}  // namespace infer::os
