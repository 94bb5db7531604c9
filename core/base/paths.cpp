#include "core/base/paths.h"

#include <algorithm>

#include "core/base/text.h"

namespace triage::paths {

std::string_view name(std::string_view path) {
    const auto slash = std::find_if(path.rbegin(), path.rend(), [](char c) { return c == '/' || c == '\\'; });
    return {slash.base(), path.end()};
}

std::string parent(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos)
        return ".";
    const bool at_root = slash == 0 || (slash == 2 && has_drive(path));
    return std::string(path.substr(0, at_root ? slash + 1 : slash));
}

std::string join(std::string_view folder, std::string_view name) {
    std::string path;
    path.reserve(folder.size() + 1 + name.size());
    path = folder;
    if (!path.empty() && !path.ends_with('/') && !name.empty())
        path += '/';
    return path.append(name);
}

std::string normalise(std::string_view path) {
    std::string prefix;
    if (has_drive(path))
        prefix = std::string(path.substr(0, 2)) + "/";
    else if (path.starts_with('/'))
        prefix = "/";
    Strings kept;
    for (std::string& part : split(path.substr(has_drive(path) ? 2 : 0), "/")) {
        if (part == ".." && !kept.empty() && kept.back() != "..")
            kept.pop_back();
        else if (!part.empty() && part != "." && (part != ".." || prefix.empty()))
            kept.push_back(std::move(part));
    }
    return prefix.empty() && kept.empty() ? "." : prefix + triage::join(kept, "/");
}

bool has_drive(std::string_view path) {
    return path.size() >= 2 && is_letter(path[0]) && path[1] == ':';
}

bool is_absolute(std::string_view path) {
    return path.starts_with('/') || has_drive(path);
}

bool is_inside(std::string_view path, std::string_view folder) {
    return !folder.empty() && path.starts_with(folder) &&
           (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() &&
           equal_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

std::string with_slashes(std::string_view path) {
    return replace_all(path, "\\", "/");
}

std::string with_backslashes(std::string_view path) {
    return replace_all(path, "/", "\\");
}

}  // namespace triage::paths
