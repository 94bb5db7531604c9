#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/base/text.h"

namespace triage {

/// Folders in which many names may be looked for, as when each package of an environment misses a library.
/// Trying every name in every folder is quadratic, but listing the folders costs more than a few tries, since one of
/// them may hold a million files. So the first names are tried everywhere, and later ones go by an index.
class FolderSet {
public:
    using Lister = std::function<const Strings*(const std::string& folder)>;

    explicit FolderSet(Strings folders) : folders_(std::move(folders)) {}

    /// In their order. `list` gives a folder's names, or null if it hides them. Any thread may call this.
    const Strings& that_may_hold(std::string_view name, const Lister& list);

private:
    using Index = std::unordered_map<std::string, Strings>;

    std::optional<Index> make_index(const Lister& list) const;

    const Strings folders_;
    std::atomic<std::size_t> questions_ = 0;
    std::mutex mutex_;
    bool listed_ = false;
    std::optional<Index> by_lower_case_name_;
};

}  // namespace triage
