#pragma once

#include <optional>
#include <string>

#include "core/base/version.h"
#include "core/collect/files/host_files.h"

namespace triage {

/// The Python installation around a path, told from its layout alone.
struct PythonContext {
    std::string prefix;  ///< Empty for an unpacked wheel or a bare folder of packages.
    Strings site_packages;
    std::string interpreter;
    Version version;
};

/// For an environment, a site-packages folder, anything inside one, or a python program.
std::optional<PythonContext> find_python_context(HostFiles& files, const std::string& path);

bool is_python_program(std::string_view path);
bool has_extension_module_name(std::string_view path);
bool is_extension_module(std::string_view path, const Binary& binary);
/// From "x.cpython-311-x86_64-linux-gnu.so" or "x.cp311-win_amd64.pyd".
Version python_of_extension(std::string_view path);

}  // namespace triage
