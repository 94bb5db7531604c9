#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/formats/binary/binary.h"
#include "core/formats/system/api_sets.h"
#include "core/formats/system/ld_cache.h"

namespace triage {

using BinaryPtr = std::shared_ptr<const Binary>;

/// The package or toolkit that a file belongs to.
struct Origin {
    std::string name;
    std::string version;

    std::string text() const { return name.empty() ? name : name + " " + version; }
};

/// The files that a simulated loader sees. Paths are the host's unless they are called target paths.
/// Any thread may call any member.
class FileSystem {
public:
    FileSystem() = default;
    FileSystem(const FileSystem&) = delete;
    FileSystem& operator=(const FileSystem&) = delete;
    virtual ~FileSystem() = default;

    /// Where a path of the target system lies on the host; empty if that system is not at hand.
    virtual std::string to_host(std::string_view target_path, Platform platform) = 0;
    virtual std::string to_target(const std::string& path, Platform platform) = 0;

    /// Null if there is no such file. Every name of one file gives the same pointer.
    virtual BinaryPtr open(const std::string& path) = 0;
    virtual bool is_file(const std::string& path) = 0;
    virtual bool is_folder(const std::string& path) = 0;
    virtual bool is_privileged(const std::string& path) = 0;
    virtual std::string real_path(const std::string& path) = 0;
    /// The path with each missing component replaced by one that differs only in letter case.
    virtual std::string match_case(const std::string& path) = 0;
    /// What exists of a pattern with `*` in its components.
    virtual Strings expand(const std::string& pattern) = 0;
    /// Of the folders that match such a pattern, at least those that hold `name` in any letter case.
    virtual const Strings& folders_that_may_hold(const std::string& pattern, std::string_view name) = 0;
    virtual std::string read_text(const std::string& path) = 0;
    virtual Origin origin(const std::string& path) = 0;
    /// Its `library_version`, which every load in an environment asks for again.
    virtual const std::string& version_of(const std::string& path) = 0;

    /// Throws Cancelled if the job that reads is. Look-ups do so too, so only loops that make none need this.
    virtual void throw_if_cancelled() const = 0;

    virtual const LdCache& ld_cache() = 0;
    virtual const ApiSets& api_sets() = 0;
};

}  // namespace triage
