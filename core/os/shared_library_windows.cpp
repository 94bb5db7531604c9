#include "core/os/handle_windows.h"

#include <psapi.h>

#include <vector>

#include "core/base/paths.h"
#include "core/os/shared_library.h"
#include "core/os/system.h"

namespace triage::os {
namespace {

std::string path_of(HMODULE module) {
    return paths::with_slashes(
        filled_text([module](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); }));
}

HMODULE load_by_path(const std::string& path) {
    return LoadLibraryExW(widen(paths::with_backslashes(path)).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

/// System32, then PATH's absolute folders. Never our own folder, which is often Downloads.
HMODULE load_by_name(const std::string& name) {
    if (HMODULE module = LoadLibraryExW(widen(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32))
        return module;
    for (const std::string& folder : words(replace_all(variable("PATH"), "\"", ""), ";")) {
        const std::string path = paths::join(paths::with_slashes(folder), name);
        if (paths::has_drive(folder) && GetFileAttributesW(widen(path).c_str()) != INVALID_FILE_ATTRIBUTES)
            return load_by_path(path);
    }
    SetLastError(ERROR_MOD_NOT_FOUND);
    return nullptr;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(paths::name(name) == name ? load_by_name(name) : load_by_path(name)) {
    if (handle_ == nullptr)
        error_ = error_text(GetLastError());
}

std::string SharedLibrary::path() const {
    return handle_ != nullptr ? path_of(static_cast<HMODULE>(handle_)) : "";
}

void* SharedLibrary::address_of(const char* symbol) const {
    return handle_ != nullptr ? reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol))
                              : nullptr;
}

Strings loaded_libraries() {
    std::vector<HMODULE> modules(1024);
    DWORD bytes = 0;
    K32EnumProcessModules(GetCurrentProcess(), modules.data(), static_cast<DWORD>(modules.size() * sizeof(HMODULE)),
                          &bytes);
    modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
    Strings found;
    for (HMODULE module : modules)
        found.push_back(path_of(module));
    return found;
}

}  // namespace triage::os
