#pragma once

#include <string>

/// Where GPU Triage keeps what it remembers for this user.
namespace triage::os {

/// Empty if the user has no home.
std::string state_folder();
/// Makes that folder and one inside it, which only this user can enter.
void make_private_folder(const std::string& name);

// These two leave things as they are if they cannot be done.
void remove_file(const std::string& path);
void rename_file(const std::string& from, const std::string& to);

}  // namespace triage::os
