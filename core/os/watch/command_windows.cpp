#include "core/os/watch/command_windows.h"

#include "core/base/paths.h"
#include "core/os/files.h"
#include "core/os/handle_windows.h"
#include "core/os/system.h"

namespace triage::os {
namespace {

/// Backslashes are literal, except in a run that a quote follows.
std::string quoted(const std::string& word) {
    if (!word.empty() && word.find_first_of(" \t\"&|<>^()") == std::string::npos)
        return word;
    std::string text = "\"";
    std::size_t backslashes = 0;
    for (const char c : word) {
        text.append(c == '"' ? backslashes + 1 : 0, '\\') += c;
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    return text.append(backslashes, '\\') += '"';
}

}  // namespace

std::wstring windows_command_line(const Strings& words) {
    Strings parts;
    for (const std::string& word : words)
        parts.push_back(quoted(word));
    return widen(join(parts, " "));
}

std::string find_program(const std::string& name) {
    Strings folders{""};
    for (const std::string& folder : paths::name(name) == name ? words(variable("PATH"), ";") : Strings())
        folders.push_back(replace_all(folder, "\"", "") + "\\");
    Strings extensions = words(variable("PATHEXT").empty() ? ".COM;.EXE;.BAT;.CMD" : variable("PATHEXT"), ";");
    if (contains(paths::name(name), "."))
        extensions.insert(extensions.begin(), "");
    for (const std::string& folder : folders) {
        for (const std::string& extension : extensions) {
            // An alias such as the Store's python.exe can be started, but not opened.
            const std::string path = absolute_path(folder + name + lower(extension));
            if (const DWORD attributes = GetFileAttributesW(widen(path).c_str());
                attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0)
                return paths::with_backslashes(path);
        }
    }
    return name;
}

}  // namespace triage::os
