#pragma once

#include <cstddef>
#include <functional>

namespace triage {

/// Calls work(0) to work(count - 1) on up to `threads` threads (0: one a core). Rethrows the first exception.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads = 0);

}  // namespace triage
