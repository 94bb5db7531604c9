#include "core/collect/history/remembered_runs.h"

#include "core/base/containers.h"
#include "core/base/digest.h"
#include "core/model/json.h"
#include "core/os/files.h"
#include "core/os/state_folder.h"

namespace triage {
namespace {

constexpr std::size_t most_remembered = 200;

std::string history_folder() {
    return os::state_folder() + "/history";
}

std::string short_digest(const std::string& text) {
    return std::string(after(sha256_of(text), ":").substr(0, 16));
}

std::string command_digest(const Run& run) {
    return short_digest(run.folder + '\0' + join(run.command, std::string_view("\0", 1)));
}

/// Newest first.
Strings remembered_files(const std::string& pattern) {
    std::vector<std::pair<std::int64_t, std::string>> dated;
    for (const os::FolderEntry& entry : os::list_folder(history_folder()).value_or(std::vector<os::FolderEntry>())) {
        if (const std::string path = history_folder() + "/" + entry.name; glob_match(pattern, entry.name))
            dated.emplace_back(os::status(path).modified, path);
    }
    std::ranges::sort(dated, std::greater());
    Strings paths;
    for (auto& [time, path] : dated)
        paths.push_back(std::move(path));
    return paths;
}

}  // namespace

std::optional<RememberedRun> recall(const Run& run, const std::string& prefix, std::vector<Message>& notes) {
    if (os::state_folder().empty() || (!run && prefix.empty()))
        return std::nullopt;
    for (const std::string& path :
         remembered_files(run ? "*-" + command_digest(run) + ".json" : short_digest(prefix) + "-*.json")) {
        const std::optional<std::string> text = os::read_text(path);
        auto state = remembered_run_from_json(text.value_or(""));
        if (state && state->format <= RememberedRun::newest_format)
            return state;
        if (text && !state) {
            os::rename_file(path, path + ".damaged");
            notes.push_back({"history.damaged", {{"path", os::native_path(path + ".damaged")}}});
        }
    }
    return std::nullopt;
}

void remember(const Run& run, const std::string& prefix, const RememberedRun& state, std::vector<Message>& notes) {
    if (os::state_folder().empty())
        return;
    const Values values{{"path", os::native_path(history_folder())}};
    const bool is_first = !os::is_folder(history_folder());
    const std::string path = history_folder() + "/" + short_digest(prefix) + "-" + command_digest(run) + ".json";
    // This sets a damaged one aside, which would otherwise be replaced without a word.
    recall(run, prefix, notes);
    try {
        os::make_private_folder("history");
        os::write_atomically(path, to_json(state));
    } catch (const Failure&) {
        notes.push_back({"history.not-written", values});
        return;
    }
    if (is_first)
        notes.push_back({"history.first-time", values});
    const Strings all = remembered_files("*");
    for (std::size_t i = most_remembered; i < all.size(); ++i) {
        if (all[i] != path)
            os::remove_file(all[i]);
    }
}

}  // namespace triage
