#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/os/files.h"

namespace triage {

/// A scratch file with holes that take no room on any file system, and read as zeros. It is written, then read.
class SparseFile final : public ByteSource {
public:
    explicit SparseFile(std::string path) : path_(std::move(path)), writer_(path_) {}

    /// In any order, but each byte once.
    void put(std::uint64_t offset, std::string_view bytes);
    void finish(std::uint64_t size);

    std::uint64_t size() const override { return size_; }
    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override;

private:
    struct Stretch {
        std::uint64_t offset;
        std::uint64_t size;
        std::uint64_t stored_at;
    };

    std::string path_;
    std::optional<os::NewFile> writer_;
    std::string pending_;
    std::uint64_t stored_ = 0;
    std::vector<Stretch> stretches_;
    std::unique_ptr<ByteSource> reader_;
    std::uint64_t size_ = 0;
};

}  // namespace triage
