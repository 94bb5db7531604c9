#include "core/os/watch/pseudo_console_windows.h"

#include <array>
#include <span>

#include "core/os/watch/screen_text.h"

namespace triage::os {
namespace {

constexpr DWORD_PTR pseudo_console_attribute = 0x20016;
constexpr DWORD inherit_cursor = 1;

template <class Function>
Function* from_kernel32(const char* name) {
    return reinterpret_cast<Function*>(
        reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"kernel32.dll"), name)));
}

/// The length without a character that is not whole yet.
std::size_t whole_characters(std::string_view text) {
    std::size_t start = text.size();
    while (start > 0 && text.size() - start < 3 && (text[start - 1] & 0xC0) == 0x80)
        --start;
    const auto lead = start > 0 ? static_cast<unsigned char>(text[start - 1]) : 0U;
    const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    return text.size() - start + 1 < length ? start - 1 : text.size();
}

}  // namespace

bool PseudoConsole::is_console(HANDLE handle) {
    DWORD mode = 0;
    return GetConsoleMode(handle, &mode) != 0;
}

std::unique_ptr<PseudoConsole> PseudoConsole::open(TraceWriter& writer, HANDLE screen) {
    const auto create = from_kernel32<HRESULT WINAPI(COORD, HANDLE, HANDLE, DWORD, void**)>("CreatePseudoConsole");
    auto own = std::make_unique<PseudoConsole>(writer, screen);
    std::array<HANDLE, 4> ends{};
    CreatePipe(&ends[0], &ends[1], nullptr, 0);
    CreatePipe(&ends[2], &ends[3], nullptr, 1U << 16);
    const Handle its_keys(ends[0]);
    const Handle its_painting(ends[3]);
    own->keys_ = Handle(ends[1]);
    own->painting_ = Handle(ends[2]);
    if (create == nullptr ||
        FAILED(create(own->size(), its_keys.get(), its_painting.get(), inherit_cursor, &own->console_)))
        return nullptr;
    SIZE_T room = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &room);
    own->attributes_.resize(room);
    InitializeProcThreadAttributeList(own->attributes(), 1, 0, &room);
    UpdateProcThreadAttribute(own->attributes(), 0, pseudo_console_attribute, own->console_, sizeof own->console_,
                              nullptr, nullptr);
    own->keyboard_ = Handle(CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                        nullptr, OPEN_EXISTING, 0, nullptr));
    GetConsoleMode(screen, &own->screen_mode_);
    GetConsoleMode(own->keyboard_.get(), &own->keyboard_mode_);
    SetConsoleMode(screen, own->screen_mode_ | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    // Ctrl+C stays a signal to us, so that the run is known to have been interrupted.
    SetConsoleMode(own->keyboard_.get(), ENABLE_PROCESSED_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT | ENABLE_WINDOW_INPUT);
    own->output_thread_ = std::thread(&PseudoConsole::pass_output, own.get());
    own->key_thread_ = std::thread(&PseudoConsole::pass_keys, own.get());
    return own;
}

PseudoConsole::~PseudoConsole() {
    finish(true);
}

COORD PseudoConsole::size() const {
    CONSOLE_SCREEN_BUFFER_INFO info{};
    GetConsoleScreenBufferInfo(screen_, &info);
    return {std::max<SHORT>(info.dwSize.X, 20),
            std::max<SHORT>(static_cast<SHORT>(info.srWindow.Bottom - info.srWindow.Top + 1), 2)};
}

void PseudoConsole::pass_output() {
    ScreenText text;
    std::string piece(std::size_t{1} << 16, '\0');
    std::string unshown;
    for (DWORD got = 0;
         ReadFile(painting_.get(), piece.data(), static_cast<DWORD>(piece.size()), &got, nullptr) != 0;) {
        writer_.send(TraceKind::output, 0, 2, text.take({piece.data(), got}, size().X));
        unshown.append(piece, 0, got);
        // It asks where the cursor is, and waits for the answer. Its own ways to send keys and focus are not ours.
        if (CONSOLE_SCREEN_BUFFER_INFO info{};
            contains(unshown, "\x1b[6n") && GetConsoleScreenBufferInfo(screen_, &info) != 0)
            write_all(keys_.get(), "\x1b[" + std::to_string(info.dwCursorPosition.Y - info.srWindow.Top + 1) + ";" +
                                       std::to_string(info.dwCursorPosition.X + 1) + "R");
        for (const char* own : {"\x1b[6n", "\x1b[?9001h", "\x1b[?1004h"})
            unshown = replace_all(unshown, own, "");
        const std::size_t whole = whole_characters(unshown);
        const std::wstring wide = widen(std::string_view(unshown).substr(0, whole));
        WriteConsoleW(screen_, wide.data(), static_cast<DWORD>(wide.size()), &got, nullptr);
        unshown.erase(0, whole);
    }
    writer_.send(TraceKind::output, 0, 2, text.finish());
}

void PseudoConsole::pass_keys() {
    const auto resize = from_kernel32<HRESULT WINAPI(void*, COORD)>("ResizePseudoConsole");
    std::array<INPUT_RECORD, 128> records{};
    while (!finished_ && keyboard_) {
        DWORD count = 0;
        if (WaitForSingleObject(keyboard_.get(), 20) != WAIT_OBJECT_0 ||
            GetNumberOfConsoleInputEvents(keyboard_.get(), &count) == 0 || count == 0 ||
            ReadConsoleInputW(keyboard_.get(), records.data(), records.size(), &count) == 0)
            continue;
        std::wstring typed;
        for (const INPUT_RECORD& record : std::span(records).first(count)) {
            if (record.EventType == WINDOW_BUFFER_SIZE_EVENT)
                resize(console_, size());
            else if (const KEY_EVENT_RECORD& key = record.Event.KeyEvent;
                     record.EventType == KEY_EVENT && key.bKeyDown != 0 && key.uChar.UnicodeChar != 0)
                typed.append(std::max<WORD>(key.wRepeatCount, 1), key.uChar.UnicodeChar);
        }
        write_all(keys_.get(), narrow(typed));
    }
}

void PseudoConsole::finish(bool closes) {
    // It paints a moment after the program has written.
    constexpr DWORD time_to_paint = 100;
    const bool is_first = !finished_.exchange(true) && key_thread_.joinable();
    if (is_first) {
        key_thread_.join();
        Sleep(time_to_paint);
    }
    if (closes && console_ != nullptr) {
        from_kernel32<void WINAPI(void*)>("ClosePseudoConsole")(std::exchange(console_, nullptr));
        output_thread_.join();
    }
    if (is_first) {
        SetConsoleMode(screen_, screen_mode_);
        SetConsoleMode(keyboard_.get(), keyboard_mode_);
    }
}

}  // namespace triage::os
