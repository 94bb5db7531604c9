#include "core/collect/files/file_names.h"

#include <set>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace triage {

bool has_library_name(std::string_view path) {
    const std::string_view name = paths::name(path);
    return name.ends_with(".so") || contains(name, ".so.") || paths::has_extension(name, ".dll") ||
           paths::has_extension(name, ".pyd");
}

bool has_gpu_code_name(std::string_view path) {
    return paths::has_extension(path, ".fatbin") || paths::has_extension(path, ".cubin") ||
           paths::has_extension(path, ".ptx");
}

bool promises_code(std::string_view path) {
    const std::string_view name = paths::name(path);
    // macOS keeps a file's attributes in ._NAME, and an image's layer marks a removed one by .wh.NAME.
    if (name.starts_with('.'))
        return false;
    if (!contains(name, ".so.") || name.ends_with(".so"))
        return has_library_name(name) || has_gpu_code_name(name);
    return all_of(split(after(name, ".so."), "."),
                  [](const std::string& part) { return !part.empty() && is_digit(part.front()); });
}

bool may_be_binary(std::string_view path) {
    static const std::set<std::string, std::less<>> never{
        "py",    "pyc", "pyi",   "pyx",  "pxd",   "h",    "hpp", "cuh",  "inl",   "c",    "cc",  "cpp",
        "cu",    "txt", "md",    "rst",  "json",  "yaml", "yml", "toml", "cmake", "html", "js",  "css",
        "svg",   "png", "jpg",   "csv",  "gz",    "npy",  "npz", "mo",   "a",     "o",    "lib", "pdb",
        "debug", "ko",  "typed", "xml",  "proto", "td",   "inc", "mat",  "f",     "f90",  "sav", "wav",
        "arff",  "j2",  "jinja", "woff", "woff2", "ttf",  "hh",  "pxi",  "ts",    "map",  "pkl"};
    const std::string_view name = paths::name(path);
    return !contains(name, ".") || !never.contains(lower(name.substr(name.rfind('.') + 1)));
}

bool worth_opening(std::string_view path) {
    return may_be_binary(path) || glob_match_any({"*.tar.gz", "*.so.gz", "*.so.*.gz", "*.dll.gz"}, paths::name(path));
}

}  // namespace triage
