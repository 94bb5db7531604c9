#include "core/formats/python/direct_url.h"

#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include "core/base/containers.h"
#include "core/base/paths.h"

namespace triage {
namespace {

std::string string_at(const nlohmann::json& object, const char* name) {
    return object.contains(name) && object[name].is_string() ? object[name].get<std::string>() : "";
}

}  // namespace

std::string path_or_url(const std::string& url) {
    if (!url.starts_with("file:///"))
        return url;
    const std::string path = unescape_url(after(url, "file://"));
    return paths::has_drive(path.substr(1)) ? paths::with_backslashes(path.substr(1)) : path;
}

std::string unescape_url(std::string_view text) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = text[i] == '%' && i + 2 < text.size()
                              ? parse_integer("0x" + std::string(text.substr(i + 1, 2)))
                              : std::nullopt;
        plain += byte ? static_cast<char>(*byte) : text[i];
        i += byte ? 2 : 0;
    }
    return plain;
}

std::string without_credentials(std::string_view text) {
    static const RE2 user(R"((https?://)[^/\s]*@)");
    static const RE2 query(R"((://[^?\s]*)\?[^#\s]*)");
    std::string plain(text);
    RE2::GlobalReplace(&plain, user, "\\1");
    RE2::GlobalReplace(&plain, query, "\\1");
    return plain;
}

Provenance parse_direct_url(std::string_view json_text) {
    static const RE2 usable(R"((?:file|https?|ssh|git|svn)://[^[:cntrl:]]+)");
    const auto json = nlohmann::json::parse(json_text, nullptr, false);
    const std::string url = without_credentials(string_at(json, "url"));
    if (!RE2::FullMatch(url, usable))
        return {Provenance::Kind::unknown};
    const std::string part = string_at(json, "subdirectory");
    const std::string fragment = part.empty() ? "" : "#subdirectory=" + part;
    if (json.contains("vcs_info")) {
        const std::string system = string_at(json["vcs_info"], "vcs");
        const std::string commit = string_at(json["vcs_info"], "commit_id");
        if (!has(Strings{"git", "hg", "svn", "bzr"}, system))
            return {Provenance::Kind::unknown};
        return {Provenance::Kind::source, system + "+" + url + (commit.empty() ? "" : "@" + commit) + fragment};
    }
    const std::string place = part.empty() ? path_or_url(url) : url + fragment;
    if (json.contains("dir_info") && json["dir_info"].contains("editable") && json["dir_info"]["editable"] == true)
        return {Provenance::Kind::editable, place};
    return {paths::has_extension(before(url, "#"), ".whl") ? Provenance::Kind::wheel : Provenance::Kind::source, place};
}

}  // namespace triage
