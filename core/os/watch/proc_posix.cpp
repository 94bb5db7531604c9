#include "core/os/watch/proc_posix.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "core/base/containers.h"
#include "core/os/files.h"

namespace triage::os {
namespace {

std::string proc_path(pid_t pid, const std::string& name) {
    return "/proc/" + std::to_string(pid) + "/" + name;
}

struct Polled {
    int process = 0;
    std::string program;
    std::set<std::string> mapped;
};

}  // namespace

std::string proc_text(pid_t pid, const char* name) {
    std::ostringstream text;
    text << std::ifstream(proc_path(pid, name)).rdbuf();
    return text.str();
}

std::string proc_status(pid_t pid, const std::string& field) {
    return std::string(trim(before(after(proc_text(pid, "status"), "\n" + field + ":"), "\n")));
}

bool is_stopped(pid_t pid) {
    return proc_status(pid, "State").starts_with('T');
}

std::vector<int> open_descriptors() {
    std::vector<int> numbers;
    for (const FolderEntry& entry : list_folder("/proc/self/fd").value_or(std::vector<FolderEntry>()))
        numbers.push_back(to_int(entry.name));
    std::erase_if(numbers, [](int number) { return ::fcntl(number, F_GETFD) < 0; });
    return numbers;
}

void send_description(TraceWriter& writer, pid_t pid, int process, int parent) {
    const auto link = [pid](const char* name) { return link_target(proc_path(pid, name)).value_or("") + '\0'; };
    writer.send(TraceKind::process, process, parent, link("exe") + link("cwd") + proc_text(pid, "environ"));
    writer.send(TraceKind::arguments, process, 0, proc_text(pid, "cmdline").substr(0, 4096));
}

Strings mapped_code(pid_t pid) {
    Strings paths;
    for (const std::string& line : split(proc_text(pid, "maps"), "\n")) {
        // "start-end r-xp offset device inode path"
        if (contains(after(line, " ").substr(0, 4), "x") && contains(line, " /"))
            add_unique(paths, "/" + std::string(after(line, " /")));
    }
    return paths;
}

std::uint64_t address_of_execve(pid_t pid) {
    static const auto ours = []() -> std::pair<std::string, std::uint64_t> {
        const void* function = ::dlsym(RTLD_NEXT, "execve");
        Dl_info library{};
        if (function == nullptr || ::dladdr(function, &library) == 0)
            return {};
        return {" " + real_path(library.dli_fname) + "\n",
                reinterpret_cast<std::uintptr_t>(function) - reinterpret_cast<std::uintptr_t>(library.dli_fbase)};
    }();
    const std::string maps = "\n" + proc_text(pid, "maps");
    // A library's first line starts with its base.
    const std::size_t name = ours.first.empty() ? std::string::npos : maps.find(ours.first);
    return name == std::string::npos ? 0 : std::strtoull(&maps[maps.rfind('\n', name) + 1], nullptr, 16) + ours.second;
}

void poll_processes(TraceWriter& writer, pid_t command, pid_t leader) {
    std::map<pid_t, Polled> alive;
    int count = 0;
    for (int round = 0; ::waitpid(leader, nullptr, WNOHANG) == 0; ++round) {
        std::map<pid_t, Polled> earlier = std::exchange(alive, {});
        for (std::vector<std::pair<pid_t, int>> waiting{{command, 0}}; !waiting.empty();) {
            const auto [pid, parent] = waiting.back();
            waiting.pop_back();
            Polled& seen = alive[pid] = std::move(earlier[pid]);
            const std::string program = link_target(proc_path(pid, "exe")).value_or(seen.program);
            if (program != seen.program && program != link_target("/proc/self/exe")) {
                seen = {++count, program};
                send_description(writer, pid, seen.process, parent);
            }
            for (const std::string& path : seen.process != 0 ? mapped_code(pid) : Strings()) {
                if (seen.mapped.insert(path).second)
                    writer.send(TraceKind::mapped, seen.process, 0, path);
            }
            for (const std::string& child :
                 words(proc_text(pid, ("task/" + std::to_string(pid) + "/children").c_str())))
                waiting.emplace_back(to_int(child), seen.process);
        }
        // Programs load most at their start, and reading a large one's maps holds it up.
        std::this_thread::sleep_for(std::chrono::milliseconds(std::min(1 + round, 200)));
    }
}

}  // namespace triage::os
