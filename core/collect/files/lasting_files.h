#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/collect/files/disk.h"

namespace triage {

/// Files that a reader comes back to. A few stay open while a job works on them, and none between jobs: an open file
/// keeps its room on the disk when it is deleted, and on NFS its folder too.
class LastingFiles {
public:
    /// It reads `file` until `release`, and after that opens it anew. Once it has changed it gives no bytes.
    static std::shared_ptr<const ByteSource> lasting(std::shared_ptr<const ByteSource> file,
                                                     std::shared_ptr<const Disk> disk, const std::string& real_path,
                                                     const os::FileStatus& status);
    /// Its first reading is over.
    void release(const std::shared_ptr<const ByteSource>& file);

    /// Between these two, which may nest, some of the released files stay open.
    void begin_work();
    void end_work();

private:
    class File;

    std::mutex mutex_;
    int depth_ = 0;
    std::vector<std::shared_ptr<const File>> kept_;
};

}  // namespace triage
