#pragma once

#include <cstdint>
#include <set>
#include <utility>

namespace triage::os {

/// The same for every name of one file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
using FileIdentities = std::set<FileIdentity>;

/// While it lives, each file that any thread opens to read is added to `read`.
class ReadRecord {
public:
    explicit ReadRecord(FileIdentities& read);
    ReadRecord(const ReadRecord&) = delete;
    ReadRecord& operator=(const ReadRecord&) = delete;
    ~ReadRecord();

    static void note(const FileIdentity& file);

private:
    FileIdentities& read_;
};

}  // namespace triage::os
