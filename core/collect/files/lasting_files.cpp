#include "core/collect/files/lasting_files.h"

#include "core/base/failure.h"

namespace triage {

class LastingFiles::File final : public ByteSource {
public:
    File(std::shared_ptr<const ByteSource> file, std::shared_ptr<const Disk> disk, std::string path,
         const os::FileStatus& status)
        : disk_(std::move(disk)),
          path_(std::move(path)),
          status_(status),
          open_(std::move(file)),
          size_(open_->size()) {}

    std::uint64_t size() const override { return size_; }

    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override {
        const std::shared_ptr<const ByteSource> file = opened();
        return file ? file->read_into(offset, out, length) : 0;
    }

    void hold(bool holds) const {
        const std::lock_guard lock(mutex_);
        holds_ = holds;
        if (!holds)
            open_.reset();
    }

private:
    std::shared_ptr<const ByteSource> opened() const {
        const std::lock_guard lock(mutex_);
        if (open_)
            return open_;
        const os::FileStatus now = disk_->status(path_, os::Links::follow);
        if (now.identity != status_.identity || now.size != status_.size || now.modified != status_.modified)
            return nullptr;
        try {
            std::shared_ptr<const ByteSource> file = disk_->open_file(path_);
            open_ = holds_ ? file : nullptr;
            return file;
        } catch (const Failure&) {
            return nullptr;
        }
    }

    std::shared_ptr<const Disk> disk_;
    std::string path_;
    os::FileStatus status_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const ByteSource> open_;
    mutable bool holds_ = true;
    std::uint64_t size_;
};

std::shared_ptr<const ByteSource> LastingFiles::lasting(std::shared_ptr<const ByteSource> file,
                                                        std::shared_ptr<const Disk> disk, const std::string& real_path,
                                                        const os::FileStatus& status) {
    return std::make_shared<File>(std::move(file), std::move(disk), real_path, status);
}

void LastingFiles::release(const std::shared_ptr<const ByteSource>& file) {
    constexpr std::size_t most_open = 64;
    if (file.use_count() == 1)
        return;
    const auto own = std::static_pointer_cast<const File>(file);
    const std::lock_guard lock(mutex_);
    own->hold(depth_ > 0 && kept_.size() < most_open);
    if (kept_.size() < most_open)
        kept_.push_back(own);
}

void LastingFiles::begin_work() {
    const std::lock_guard lock(mutex_);
    ++depth_;
    for (const auto& file : kept_)
        file->hold(true);
}

void LastingFiles::end_work() {
    const std::lock_guard lock(mutex_);
    --depth_;
    for (const auto& file : kept_)
        file->hold(depth_ > 0);
}

}  // namespace triage
