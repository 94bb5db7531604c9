#pragma once

#include <string>

/// A framework's symbol tables fill tens of megabytes, and most of the time to read them would go to one page fault for
/// every 4 KiB.
namespace triage {

/// Makes room in an empty buffer.
void resize_in_large_pages(std::string& buffer, std::size_t size);
/// For a thread that is about to allocate that much in small pieces.
void expect_large_heap();

}  // namespace triage
