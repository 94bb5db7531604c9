#include "core/collect/image/layers.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "core/base/digest.h"
#include "core/base/failure.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/collect/files/file_names.h"
#include "core/collect/image/sparse_file.h"
#include "core/collect/inputs/nested_archives.h"
#include "core/formats/binary/binary.h"
#include "core/formats/binary/fatbin.h"
#include "core/formats/binary/thin_copy.h"

namespace triage {
namespace {

/// Docker stops at 127. Each takes a file handle or two.
constexpr std::size_t most_layers = 400;
constexpr std::size_t start_size = 4096;
constexpr std::size_t read_size = 1 << 18;

/// Code to its end, and so sources and settings. Of data only the start, by which it is told from code.
std::uint64_t bytes_to_keep(const TarMember& member, std::string_view start) {
    const std::string& path = member.path;
    if (may_be_binary(path) && (start.starts_with(elf_magic) || start.starts_with("MZ") ||
                                start.starts_with(fatbin_magic) || has_gpu_code_name(path)))
        return UINT64_MAX;
    if (worth_opening(path) && is_nested_archive(path, is_archive(start) ? Content::archive : Content::other))
        return bytes_for_a_glance(path, start);
    static const Strings sources{"*.py", "*.json", "*.txt", "*.toml"};
    if (glob_match_any(sources, paths::name(path)) || may_be_binary(path) || path.ends_with("/cuda_runtime_api.h"))
        return member.content.size <= (8U << 20) ? UINT64_MAX : start_size;
    return 0;
}

/// Counts what has been read of all layers, for the progress bar.
class CountedSource final : public ByteSource {
public:
    CountedSource(const ByteSource& file, std::function<void(std::size_t)> count)
        : file_(file), count_(std::move(count)) {}

    std::uint64_t size() const override { return file_.size(); }
    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override {
        const std::size_t got = file_.read_into(offset, out, length);
        count_(got);
        return got;
    }

private:
    const ByteSource& file_;
    std::function<void(std::size_t)> count_;
};

class LayerReader {
public:
    LayerReader(ImageStore& store, const LayerEntry& entry, const Progress& progress)
        : store_(store),
          entry_(entry),
          file_(store.open(entry.file)),
          progress_(progress),
          layer_{store.path() + "!/" + entry.file, file_.size()},
          compressed_(ArchiveReader(file_, layer_.shown, ArchiveReader::Expect::stream, progress).is_compressed()) {}

    std::uint64_t size() const { return file_.size(); }
    bool is_compressed() const { return compressed_; }

    void list(ArchiveBudget& budget, const std::function<void(std::size_t)>& count,
              const std::function<std::string()>& scratch_path) {
        std::uint64_t written = 0;
        const auto keep = [&](const TarMember& member, ArchiveReader& reader) {
            StoredFile content = member.content;
            // A read past the end would go on to the padding, which the last file may lack.
            const auto read = [&](std::uint64_t most) {
                return content.kept < content.size ? reader.read(std::min(most, content.size - content.kept)) : "";
            };
            std::string_view start = read(start_size);
            const std::uint64_t wanted = bytes_to_keep(member, start);
            const auto next = [&] {
                if (content.kept >= wanted)
                    return std::string_view();
                const std::string_view piece = start.empty() ? read(read_size) : std::exchange(start, {});
                budget.count_read(piece.size());
                content.kept += piece.size();
                return piece;
            };
            if (!sparse_file_)
                sparse_file_ = std::make_unique<SparseFile>(scratch_path());
            copy_thinly(content.size, next,
                        [&](std::uint64_t at, std::string_view bytes) { sparse_file_->put(written + at, bytes); });
            content.source = sparse_file_.get();
            content.offset = std::exchange(written, written + content.kept);
            return content;
        };
        const CountedSource counted(file_, count);
        layer_.members = list_tar(compressed_ ? counted : file_, layer_.shown, budget, keep, progress_);
        if (sparse_file_)
            sparse_file_->finish(written);
    }

    /// A compressed layer is held to the digest of its stored bytes, and only if it has none to that of its tar.
    void check_digest(const std::function<void(std::size_t)>& count) const {
        const CountedSource counted(file_, count);
        const bool unpacks = compressed_ && entry_.digest.empty();
        const std::string digest = unpacks ? unpacked_digest(counted) : stored_digest(counted);
        if ((!entry_.digest.empty() && digest != entry_.digest) ||
            ((unpacks || !compressed_) && digest != entry_.unpacked_digest))
            throw Failure("error.image-digest", {{"path", store_.path()}, {"member", entry_.file}});
    }

    ListedLayer finish() {
        if (sparse_file_)
            store_.hold(std::move(sparse_file_));
        return std::move(layer_);
    }

private:
    std::string stored_digest(const ByteSource& file) const {
        std::string buffer(read_size, '\0');
        std::uint64_t at = 0;
        return sha256_of([&] {
            progress_.throw_if_cancelled();
            const std::size_t got = file.read_into(at, buffer.data(), buffer.size());
            at += got;
            return std::string_view(buffer).substr(0, got);
        });
    }

    std::string unpacked_digest(const ByteSource& file) const {
        ArchiveBudget budget(store_.path(), file.size());
        ArchiveReader reader(file, layer_.shown, ArchiveReader::Expect::stream, progress_);
        const bool is_empty = reader.next() == nullptr;
        return sha256_of([&] {
            const std::string_view piece = is_empty ? "" : reader.read();
            budget.count_read(piece.size());
            return piece;
        });
    }

    ImageStore& store_;
    const LayerEntry& entry_;
    const ByteSource& file_;
    const Progress& progress_;
    ListedLayer layer_;
    bool compressed_;
    std::unique_ptr<SparseFile> sparse_file_;
};

}  // namespace

std::vector<ListedLayer> read_layers(ImageStore& store, const ImageEntry& image, const Progress& progress) {
    if (!image.lacks.empty())
        throw Failure("error.image-lacks", {{"path", store.path()}, {"member", image.lacks}});
    if (image.layers.size() > most_layers)
        throw Failure("error.image-too-many-layers", {{"path", store.path()}, {"limit", grouped(most_layers)}});
    std::deque<LayerReader> readers;
    std::uint64_t stored = 0;
    std::uint64_t to_read = 0;
    for (const LayerEntry& entry : image.layers) {
        const LayerReader& reader = readers.emplace_back(store, entry, progress);
        stored += reader.size();
        to_read += reader.size() * (reader.is_compressed() ? 2 : 1);
    }
    ArchiveBudget budget(store.path(), stored);
    std::atomic<std::uint64_t> done = 0;
    const auto count = [&](std::size_t bytes) {
        progress.report("stage.unpacking", image.name, (done += bytes) >> 20, to_read >> 20);
    };
    std::mutex store_mutex;
    const auto scratch_path = [&] {
        const std::lock_guard lock(store_mutex);
        return store.scratch_path();
    };
    // Each layer is two tasks, a listing and a digest. The longest start first, so that the cores finish together.
    std::vector<std::size_t> tasks(2 * readers.size());
    std::iota(tasks.begin(), tasks.end(), 0);
    std::ranges::stable_sort(tasks, std::greater(), [&readers](std::size_t task) {
        const LayerReader& reader = readers[task / 2];
        return reader.size() * (task % 2 == 0 && reader.is_compressed() ? 8 : 1);
    });
    parallel_for(tasks.size(), [&](std::size_t i) {
        LayerReader& reader = readers[tasks[i] / 2];
        tasks[i] % 2 == 0 ? reader.list(budget, count, scratch_path) : reader.check_digest(count);
    });
    std::vector<ListedLayer> layers;
    layers.reserve(readers.size());
    for (LayerReader& reader : readers)
        layers.push_back(reader.finish());
    return layers;
}

}  // namespace triage
