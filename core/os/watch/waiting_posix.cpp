#include "core/os/watch/waiting_posix.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstring>
#include <set>

#include "core/base/containers.h"
#include "core/os/descriptor_posix.h"
#include "core/os/files.h"
#include "core/os/watch/proc_posix.h"
#include "core/os/watch/tracee_posix.h"

namespace triage::os {
namespace {

/// A line of /proc/PID/task/TID/syscall: the call, its six arguments, and the stack and instruction pointers.
struct BlockedCall {
    long number = -1;
    std::array<std::uint64_t, 6> arguments{};
    Registers registers;
};

BlockedCall blocked_call(pid_t thread) {
    const Strings fields = words(proc_text(thread, "syscall"));
    const auto field = [&fields](std::size_t i) { return std::strtoull(fields[i].c_str(), nullptr, 16); };
    BlockedCall call;
    if (fields.size() >= 3) {
        call.number = to_int(fields[0]);
        for (std::size_t i = 1; i + 2 < fields.size() && i <= call.arguments.size(); ++i)
            call.arguments.at(i - 1) = field(i);
        call.registers.values[Registers::stack_pointer] = field(fields.size() - 2);
        call.registers.values[Registers::instruction_pointer] = field(fields.size() - 1);
    }
    call.registers = stopped_registers(thread).value_or(call.registers);
    return call;
}

std::string name_of_call(long number) {
    static const std::map<long, const char*> names{
#ifdef SYS_poll
        {SYS_poll, "poll"},
        {SYS_select, "select"},
        {SYS_epoll_wait, "epoll"},
        {SYS_pause, "sleep"},
        {SYS_open, "open"},
#endif
        {SYS_read, "io"},
        {SYS_readv, "io"},
        {SYS_write, "io"},
        {SYS_writev, "io"},
        {SYS_recvfrom, "io"},
        {SYS_recvmsg, "io"},
        {SYS_sendto, "io"},
        {SYS_sendmsg, "io"},
        {SYS_accept, "io"},
        {SYS_accept4, "io"},
        {SYS_connect, "io"},
        {SYS_ppoll, "poll"},
        {SYS_pselect6, "select"},
        {SYS_epoll_pwait, "epoll"},
        {SYS_flock, "lock"},
        {SYS_fcntl, "lock"},
        {SYS_futex, "futex"},
        {SYS_wait4, "child"},
        {SYS_waitid, "child"},
        {SYS_rt_sigsuspend, "sleep"},
        {SYS_rt_sigtimedwait, "sleep"},
        {SYS_nanosleep, "sleep"},
        {SYS_clock_nanosleep, "sleep"},
        {SYS_restart_syscall, "sleep"},
        {SYS_openat, "open"}};
    const auto found = names.find(number);
    return found != names.end() ? found->second : number < 0 ? "running" : "other";
}

/// "0100007F:1F90", in which each 32 bits are in the processor's order.
std::string socket_address(std::string_view text) {
    const std::string_view digits = before(text, ":");
    std::array<std::uint32_t, 4> parts{};
    for (std::size_t i = 0; i < parts.size() && 8 * i < digits.size(); ++i)
        parts.at(i) =
            static_cast<std::uint32_t>(parse_integer("0x" + std::string(digits.substr(8 * i, 8))).value_or(0));
    std::array<char, INET6_ADDRSTRLEN> host{};
    ::inet_ntop(digits.size() > 8 ? AF_INET6 : AF_INET, parts.data(), host.data(), host.size());
    const std::string plain = replace_all(host.data(), "::ffff:", "");
    return (contains(plain, ":") ? "[" + plain + "]" : plain) + ":" +
           std::to_string(to_int("0x" + std::string(after(text, ":"))));
}

class WaitReader {
public:
    explicit WaitReader(pid_t pid) : pid_(pid), descriptors_(descriptors_of(pid)) {
        if (any_of(descriptors_, [](const auto& each) { return each.second.starts_with("socket:"); }))
            read_sockets();
    }

    Values facts_of(pid_t thread, const BlockedCall& call) const {
        const std::string name = name_of_call(call.number);
        Values facts{{"call", name}};
        if (proc_status(thread, "State").starts_with('D'))
            facts["on"] = "disk";
        else if (name == "futex")
            add_mutex(thread, call, facts);
        else if (name == "lock")
            add_lock(static_cast<int>(call.arguments[0]), facts);
        else if (name == "open")
            facts.insert({{"on", "pipe"},
                          {"object", read_memory(thread, call.arguments[call.number == SYS_openat ? 1 : 0], 256)}});
        else
            add_descriptors(awaited_descriptors(thread, name, call), facts);
        return facts;
    }

private:
    struct Socket {
        bool listens = false;
        std::string address;
    };

    void read_sockets() {
        constexpr std::size_t local = 1, remote = 2, state = 3, inode = 9, unix_flags = 3, unix_inode = 6,
                              unix_path = 7;
        for (const char* table : {"net/tcp", "net/tcp6"}) {
            for (const std::string& line : words(proc_text(pid_, table), "\n")) {
                if (const Strings cells = words(line); cells.size() > inode) {
                    const bool listens = cells[state] == "0A";
                    sockets_["socket:[" + cells[inode] + "]"] = {listens,
                                                                 socket_address(cells[listens ? local : remote])};
                }
            }
        }
        for (const std::string& line : words(proc_text(pid_, "net/unix"), "\n")) {
            // NVIDIA's driver listens in every process that has started it.
            if (const Strings cells = words(line);
                cells.size() > unix_path && cells[unix_flags] == "00010000" && !cells[unix_path].starts_with("@cuda-"))
                sockets_["socket:[" + cells[unix_inode] + "]"] = {true, cells[unix_path]};
        }
    }

    std::vector<int> awaited_descriptors(pid_t thread, const std::string& name, const BlockedCall& call) const {
        constexpr std::uint64_t most = 1024;
        const auto first = static_cast<int>(call.arguments[0]);
        std::vector<int> numbers;
        if (name == "io") {
            numbers.push_back(first);
        } else if (name == "poll") {
            const std::string list =
                read_memory(thread, call.arguments[0], std::min(call.arguments[1], most) * sizeof(pollfd));
            for (std::size_t at = 0; at + sizeof(pollfd) <= list.size(); at += sizeof(pollfd))
                std::memcpy(&numbers.emplace_back(), &list[at], sizeof(int));
        } else if (name == "select") {
            const std::string bits = read_memory(thread, call.arguments[1], most / 8);
            for (std::size_t number = 0; number < std::min(call.arguments[0], bits.size() * 8); ++number) {
                if ((static_cast<unsigned char>(bits[number / 8]) >> number % 8 & 1) != 0)
                    numbers.push_back(static_cast<int>(number));
            }
        } else if (name == "epoll") {
            for (const std::string& line : words(proc_text(pid_, ("fdinfo/" + std::to_string(first)).c_str()), "\n")) {
                if (line.starts_with("tfd:"))
                    numbers.push_back(to_int(before(trim(after(line, ":")), " ")));
            }
        }
        return numbers;
    }

    /// Of several, the one that says most.
    void add_descriptors(const std::vector<int>& numbers, Values& facts) const {
        const Strings order{"", "pipe", "input", "connection", "listener"};
        for (const int number : numbers) {
            std::string object = value_of(descriptors_, number);
            std::string on = object.starts_with("pipe:") || object.starts_with("socket:") ? "pipe" : "";
            if (const auto socket = sockets_.find(object); socket != sockets_.end()) {
                on = socket->second.listens ? "listener" : "connection";
                object = socket->second.address;
            } else if (number == STDIN_FILENO || object.starts_with("/dev/pts/") || object.starts_with("/dev/tty")) {
                on = "input";
            }
            if (std::ranges::find(order, on) > std::ranges::find(order, facts["on"])) {
                facts["on"] = on;
                facts["object"] = on == "pipe" || on == "input" ? "" : object;
            }
        }
    }

    /// A locked pthread mutex that others wait for holds 2, and its owner's id eight bytes on.
    static void add_mutex(pid_t thread, const BlockedCall& call, Values& facts) {
        constexpr std::uint64_t operation_bits = 127, contended = 2, owner_at = 8;
        pid_t owner = 0;
        read_memory(thread, call.arguments[0] + owner_at, sizeof owner)
            .copy(reinterpret_cast<char*>(&owner), sizeof owner);
        if ((call.arguments[1] & operation_bits) == 0 && static_cast<std::uint32_t>(call.arguments[2]) == contended &&
            owner > 0)
            facts.insert({{"on", "mutex"}, {"holder", std::to_string(owner)}});
    }

    /// "1: FLOCK ADVISORY WRITE 812 fd:00:1234 0 EOF". Those who wait for it have "->" after the number.
    void add_lock(int number, Values& facts) const {
        constexpr std::size_t holder_at = 4, file_at = 5;
        facts.insert({{"on", "lock"}, {"object", value_of(descriptors_, number)}});
        const std::string inode =
            ":" +
            std::to_string(status("/proc/" + std::to_string(pid_) + "/fd/" + std::to_string(number)).identity.second);
        for (const std::string& line : words(read_text("/proc/locks", 1 << 20).value_or(""), "\n")) {
            if (const Strings cells = words(line); cells.size() > file_at && cells[1] != "->" &&
                                                   cells[file_at].ends_with(inode) && to_int(cells[holder_at]) > 0)
                facts["holder"] = std::string(trim(std::string(trim(proc_text(to_int(cells[holder_at]), "comm"))) +
                                                   " (" + cells[holder_at] + ")"));
        }
    }

    pid_t pid_;
    std::map<int, std::string> descriptors_;
    std::map<std::string, Socket> sockets_;
};

}  // namespace

std::vector<Snapshot> waiting_threads(pid_t pid) {
    constexpr std::size_t most_threads = 512, most_unwound = 8;
    std::set<pid_t> others;
    for (const FolderEntry& entry :
         list_folder("/proc/" + std::to_string(pid) + "/task").value_or(std::vector<FolderEntry>())) {
        if (to_int(entry.name) != pid && others.size() < most_threads)
            others.insert(to_int(entry.name));
    }
    std::vector threads{pid};
    threads.insert(threads.end(), others.begin(), others.end());
    const WaitReader waits(pid);
    StackReader stacks(pid);
    std::vector<Snapshot> found;
    for (const pid_t thread : threads) {
        const BlockedCall call = blocked_call(thread);
        Snapshot snapshot{waits.facts_of(thread, call)};
        snapshot.facts["thread"] = std::to_string(thread);
        if (thread == pid)
            snapshot.facts["main"] = "1";
        const bool tells = !snapshot.text("on").empty() && snapshot.text("on") != "pipe";
        if (thread != pid && !tells)
            continue;
        if (found.size() < most_unwound && call.registers.sp() != 0)
            snapshot.stack = stacks.calls(thread, call.registers);
        found.push_back(std::move(snapshot));
    }
    return found;
}

}  // namespace triage::os
