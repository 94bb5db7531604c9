#include "core/os/read_record.h"

#include <mutex>
#include <vector>

namespace triage::os {
namespace {

struct OpenRecords {
    std::mutex mutex;
    std::vector<FileIdentities*> all;
};

OpenRecords& open_records() {
    static OpenRecords records;
    return records;
}

}  // namespace

ReadRecord::ReadRecord(FileIdentities& read) : read_(read) {
    const std::lock_guard lock(open_records().mutex);
    open_records().all.push_back(&read_);
}

ReadRecord::~ReadRecord() {
    const std::lock_guard lock(open_records().mutex);
    std::erase(open_records().all, &read_);
}

void ReadRecord::note(const FileIdentity& file) {
    const std::lock_guard lock(open_records().mutex);
    for (FileIdentities* read : open_records().all)
        read->insert(file);
}

}  // namespace triage::os
