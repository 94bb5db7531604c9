#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/base/placement.h"

namespace triage {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads) {
    // Each thread reserves address space; more than this only helps to hit a memory cap.
    constexpr unsigned most_threads = 16;
    if (threads == 0 && count > 1) {
        static const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, most_threads);
        threads = cores;
    }

    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    std::mutex failure_mutex;
    const auto drain = [&] {
        try {
            for (std::size_t index = 0; (index = next++) < count;)
                work(index);
        } catch (...) {
            next = count;
            const std::lock_guard lock(failure_mutex);
            if (!failure)
                failure = std::current_exception();
        }
    };

    const Placement placement;
    std::vector<std::thread> pool;
    try {
        while (pool.size() + 1 < std::min(threads, count)) {
            placement.move(pool.emplace_back([&] {
                placement.move_this_thread();
                drain();
            }));
        }
    } catch (const std::system_error&) {
        // Out of threads: those that started do all the work.
    }
    drain();
    for (std::thread& thread : pool)
        thread.join();
    if (failure)
        std::rethrow_exception(failure);
}

}  // namespace triage
