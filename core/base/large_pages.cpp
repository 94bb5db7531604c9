#include "core/base/large_pages.h"

#include <cstdint>

#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace triage {
namespace {

void reserve_in_large_pages(std::string& buffer, std::size_t size) {
    buffer.reserve(size);
#ifdef __linux__
    constexpr std::size_t large_page = 2 << 20;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(buffer.data()) % large_page;
    if (size >= skipped + large_page)
        ::madvise(buffer.data() + skipped, (size - skipped) / large_page * large_page, MADV_HUGEPAGE);
#endif
}

}  // namespace

void resize_in_large_pages(std::string& buffer, std::size_t size) {
    reserve_in_large_pages(buffer, size);
    buffer.resize(size);
}

void expect_large_heap() {
#ifdef M_TRIM_THRESHOLD
    // With these, glibc takes the block from the thread's heap and keeps it there, for what is allocated next.
    constexpr int size = 24 << 20;
    ::mallopt(M_MMAP_THRESHOLD, size + (1 << 20));
    ::mallopt(M_TRIM_THRESHOLD, 2 * size);
    ::mallopt(M_TOP_PAD, 2 << 20);
    try {
        std::string block;
        reserve_in_large_pages(block, size);
    } catch (const std::bad_alloc&) {
        // Small pages will do.
    }
#endif
}

}  // namespace triage
