#pragma once

#include <string_view>

namespace triage {

/// Whether a name could be that of a library: libx.so.1, x.dll, x.pyd.
bool has_library_name(std::string_view path);
bool has_gpu_code_name(std::string_view path);
/// Whether a name promises a library or GPU code. libx.so.1 does; libx.so.1.hmac and ld.so.conf do not.
bool promises_code(std::string_view path);

/// Opening each of an environment's 100,000 source files would take longer than all the rest.
bool may_be_binary(std::string_view path);
/// A binary, or an archive that may hold some.
bool worth_opening(std::string_view path);

}  // namespace triage
