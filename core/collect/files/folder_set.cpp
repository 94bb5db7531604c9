#include "core/collect/files/folder_set.h"

namespace triage {
namespace {

constexpr std::size_t few_folders = 8;
constexpr std::size_t few_questions = 16;

}  // namespace

const Strings& FolderSet::that_may_hold(std::string_view name, const Lister& list) {
    static const Strings none;
    if (folders_.size() <= few_folders || ++questions_ <= few_questions)
        return folders_;
    const std::lock_guard lock(mutex_);
    if (!listed_) {
        by_lower_case_name_ = make_index(list);
        listed_ = true;
    }
    if (!by_lower_case_name_)
        return folders_;
    const auto found = by_lower_case_name_->find(lower(name));
    return found != by_lower_case_name_->end() ? found->second : none;
}

std::optional<FolderSet::Index> FolderSet::make_index(const Lister& list) const {
    Index index;
    for (const std::string& folder : folders_) {
        const Strings* names = list(folder);
        if (names == nullptr)
            return std::nullopt;
        for (const std::string& name : *names)
            index[lower(name)].push_back(folder);
    }
    return index;
}

}  // namespace triage
