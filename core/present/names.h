#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

namespace triage {

/// Masks users and hosts where they stand as such: in a home folder, a prompt, a line of NCCL or of the journal. It
/// learns them there, and masks them in other places too, as far as that cannot hit a word or a package.
class Names {
public:
    /// A name that is the answer's own, such as a package's. Call it before the rest.
    void keep(const std::string& name);
    void learn(const std::string& text);
    void add_user(const std::string& name);
    void add_host(const std::string& name);
    void add_secret(const std::string& secret);

    std::string mask(const std::string& text) const;
    /// For a command of ours, in which only a path can tell of the user.
    std::string mask_paths(const std::string& text) const;
    /// Only the names that have been learnt.
    std::string mask_known(const std::string& text, bool paths_only) const;

private:
    /// `top_folder` is for a user whose name is also a word: /data/grace, and not Grace Hopper.
    enum class Scope { top_folder, folder, anywhere };

    struct Known {
        const char* mask;
        Scope reach;
    };

    bool is_kept(const std::string& name) const;
    void add(const std::string& name, const char* mask, Scope reach);
    const std::pair<const std::string, Known>* known_at(const std::string& text, std::size_t at, bool paths_only) const;

    std::set<std::string> kept_;
    /// In lower case, by their first three letters. A longer name comes before its own start.
    std::unordered_map<std::string, std::map<std::string, Known, std::greater<>>> by_start_;
};

}  // namespace triage
