#pragma once

#include <string>
#include <string_view>

/// Paths as text. Nothing here touches a disk. Inside the program the separator is always '/'.
namespace triage::paths {

/// The last component; either slash separates, since names also come from Windows logs.
std::string_view name(std::string_view path);
std::string parent(std::string_view path);
std::string join(std::string_view folder, std::string_view name);
/// Removes ".", ".." and doubled slashes.
std::string normalise(std::string_view path);
bool has_drive(std::string_view path);
bool is_absolute(std::string_view path);
bool is_inside(std::string_view path, std::string_view folder);
bool has_extension(std::string_view path, std::string_view extension);
std::string with_slashes(std::string_view path);
std::string with_backslashes(std::string_view path);

}  // namespace triage::paths
