#include <dlfcn.h>
#include <link.h>

#include "core/os/shared_library.h"

namespace triage::os {

SharedLibrary::SharedLibrary(const std::string& name) : handle_(::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr)
        error_ = ::dlerror();
}

std::string SharedLibrary::path() const {
    link_map* map = nullptr;
    return handle_ != nullptr && ::dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void* SharedLibrary::address_of(const char* symbol) const {
    return handle_ != nullptr ? ::dlsym(handle_, symbol) : nullptr;
}

Strings loaded_libraries() {
    Strings paths;
    ::dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* found) {
            static_cast<Strings*>(found)->emplace_back(info->dlpi_name);
            return 0;
        },
        &paths);
    return paths;
}

}  // namespace triage::os
