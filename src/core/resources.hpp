#pragma once

// How much of the machine this process may use.

#include <cstdint>
#include <filesystem>
#include <optional>

namespace infer::internal {

/// Its affinity mask, capped by its cgroup's quota.
int UsableCores();

/// In bytes: the machine's memory, capped by the cgroup's.
std::int64_t UsableMemory();

// The tightest limit of the cgroup `group` and those above it, in a hierarchy (version 1 or 2) that
// is mounted at `root`. A CPU quota is rounded up to cores.
std::optional<std::int64_t> CgroupCores(const std::filesystem::path& root,
                                        const std::filesystem::path& group);
std::optional<std::int64_t> CgroupMemory(const std::filesystem::path& root,
                                         const std::filesystem::path& group);

}  // namespace infer::internal
