#pragma once

#include <string>

#include "core/base/text.h"

namespace triage::os {

/// Loading runs the library's code, so only probe children use this. Nothing is unloaded: drivers dislike it.
class SharedLibrary {
public:
    /// A bare name is searched as programs search it, except that Windows' current folder is left out.
    explicit SharedLibrary(const std::string& name);

    explicit operator bool() const { return handle_ != nullptr; }
    const std::string& error() const { return error_; }
    std::string path() const;
    void* address_of(const char* symbol) const;

private:
    void* handle_ = nullptr;
    std::string error_;
};

/// Paths of everything in this process.
Strings loaded_libraries();

}  // namespace triage::os
