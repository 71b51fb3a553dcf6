#pragma once

#include <cstddef>
#include <memory>

namespace infer::os {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t PageSize();

/// Pages that read as zero, and take up memory only once they are written. Null if there are none.
std::shared_ptr<void> MapPages(std::size_t bytes);

/// The same, starting on a huge page, and made of huge pages if the system agrees.
std::shared_ptr<void> MapHugePages(std::size_t bytes);

/// Keeps the system from backing whole pages at `start` with huge pages.
void AvoidHugePages(void* start, std::size_t bytes);

/// Returns whole pages of a mapping to the system, while the rest stays in use.
void ReleasePages(void* start, std::size_t bytes);

}  // namespace infer::os
