#pragma once

#include <windows.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/unicode.h"

namespace triage::os {

class Handle {
public:
    explicit Handle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
    Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Handle() { close(); }

    explicit operator bool() const { return handle_ != nullptr; }
    HANDLE get() const { return handle_; }
    void close() {
        if (handle_ != nullptr)
            CloseHandle(std::exchange(handle_, nullptr));
    }

private:
    HANDLE handle_;
};

inline std::wstring widen(std::string_view text) {
    std::wstring wide(text.size(), L'\0');
    const int size = static_cast<int>(text.size());
    wide.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
    return wide;
}

inline std::string narrow(std::wstring_view text) {
    return utf16_to_utf8({reinterpret_cast<const char*>(text.data()), text.size() * 2});
}

/// For the calls that fill a buffer and return the length.
template <class Fill>
std::string filled_text(Fill fill) {
    std::wstring buffer(32768, L'\0');
    buffer.resize(std::min<std::size_t>(fill(buffer.data(), static_cast<DWORD>(buffer.size())), buffer.size()));
    return narrow(buffer);
}

inline bool write_all(HANDLE handle, std::string_view bytes) {
    for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
        const auto length = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1U << 24));
        if (WriteFile(handle, bytes.data(), length, &written, nullptr) == 0)
            return false;
    }
    return true;
}

std::string error_text(DWORD error);

}  // namespace triage::os
