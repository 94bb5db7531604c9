#include "core/os/watch/proc_posix.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <set>
#include <thread>

#include "core/base/containers.h"
#include "core/os/descriptor_posix.h"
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
    const Descriptor file(::open(proc_path(pid, name).c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    std::array<char, 4096> piece{};
    for (ssize_t got = 0; file && (got = ::read(file.get(), piece.data(), piece.size())) > 0;)
        text.append(piece.data(), static_cast<std::size_t>(got));
    return text;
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

std::array<std::uint64_t, 3> libc_addresses(pid_t pid, const std::array<const char*, 3>& functions) {
    std::array<std::uint64_t, 3> addresses{};
    const std::string maps = "\n" + proc_text(pid, "maps");
    // By its own handle, as a sanitizer or a preloaded library may stand before some of its functions.
    static void* const libc = ::dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    static Dl_info library{};
    static const std::string line_end = libc != nullptr && ::dladdr(::dlsym(libc, "execve"), &library) != 0
                                            ? " " + real_path(library.dli_fname) + "\n"
                                            : "";
    // A library's first line starts with its base.
    const std::size_t name = line_end.empty() ? std::string::npos : maps.find(line_end);
    for (std::size_t i = 0; i < functions.size() && name != std::string::npos; ++i)
        addresses.at(i) = std::strtoull(&maps[maps.rfind('\n', name) + 1], nullptr, 16) +
                          reinterpret_cast<std::uintptr_t>(::dlsym(libc, functions.at(i))) -
                          reinterpret_cast<std::uintptr_t>(library.dli_fbase);
    return addresses;
}

std::map<int, std::string> descriptors_of(pid_t pid) {
    std::map<int, std::string> targets;
    for (const FolderEntry& entry : list_folder(proc_path(pid, "fd")).value_or(std::vector<FolderEntry>()))
        targets[to_int(entry.name)] = link_target(proc_path(pid, "fd/" + entry.name)).value_or("");
    return targets;
}

bool has_gpu_context(pid_t pid) {
    return contains(proc_text(pid, "maps"), " /dev/nvidia-uvm");
}

Values limits_of(pid_t pid) {
    const std::string status = proc_text(pid, "status");
    const auto reading = [&status](const std::string& field, std::int64_t unit) {
        return parse_integer(before(trim(before(after(status, "\n" + field + ":"), "\n")), " ")).value_or(0) * unit;
    };
    Values limits;
    // "Max open files   1024   524288   files". prlimit would not tell of a worker that runs as another user.
    const std::string table = proc_text(pid, "limits");
    const auto add = [&](const std::string& name, const char* row, std::int64_t used) {
        const Strings cells = words(before(after(table, row), "\n"));
        if (cells.size() < 2 || cells[0] == "unlimited")
            return;
        limits[name] = cells[0];
        limits[name + "-used"] = std::to_string(used);
        limits[name + "-hard"] = cells[1] == "unlimited" ? "-1" : cells[1];
    };
    add("address-space", "address space", reading("VmPeak", 1024));
    add("data", "data size", reading("VmData", 1024));
    add("locked-memory", "locked memory", reading("VmLck", 1024));
    add("open-files", "open files",
        static_cast<std::int64_t>(list_folder(proc_path(pid, "fd")).value_or(std::vector<FolderEntry>()).size()));
    add("processes", "processes", reading("Threads", 1));
    add("stack", "stack size", reading("VmStk", 1024));
    add("processor-time", "cpu time", 0);
    add("file-size", "Max file size", 0);
    if (struct statvfs shared{};
        ::statvfs(proc_path(pid, "root/dev/shm").c_str(), &shared) == 0 && shared.f_blocks > 0) {
        limits["shared-memory"] = std::to_string(shared.f_blocks * shared.f_frsize);
        limits["shared-memory-used"] = std::to_string((shared.f_blocks - shared.f_bavail) * shared.f_frsize);
    }
    return limits;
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
