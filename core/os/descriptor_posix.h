#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "core/base/failure.h"

namespace triage::os {

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() { close(); }

    explicit operator bool() const { return number_ >= 0; }
    int get() const { return number_; }
    bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

private:
    int number_;
};

/// It closes on exec, and lies above the numbers that children are given.
inline Descriptor copy_of(int descriptor) {
    constexpr int lowest = 10;
    return Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, lowest));
}

/// The reading and the writing end, both as `copy_of` makes them.
inline std::pair<Descriptor, Descriptor> make_pipe() {
    std::array<int, 2> ends{-1, -1};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        return {Descriptor(), Descriptor()};
    const auto raised = [](int end) { return copy_of(Descriptor(end).get()); };
    return {raised(ends[0]), raised(ends[1])};
}

/// As exec takes them. They point into `words`.
inline std::vector<char*> c_strings(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

inline bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    }
    return true;
}

/// An error that says that this process has run out of something tells nothing of the file or program at hand.
inline void throw_if_our_own(int error) {
    if (error == EMFILE || error == ENFILE)
        throw OutOfFileHandles();
    if (error == ENOMEM)
        throw std::bad_alloc();
}

}  // namespace triage::os
