#include "core/os/watch/python_stack.h"

#include <array>
#include <cstring>
#include <set>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"

namespace triage::os {
namespace {

/// Offsets in CPython's structures, from its headers.
struct PythonLayout {
    int minor;
    std::size_t current;  ///< In PyThreadState: the frame, or in 3.11 and 3.12 the _PyCFrame that holds it,
    int within;           ///< at this offset.
    std::size_t previous, code, instruction;                    ///< In a frame.
    std::size_t first_line, file, name, line_table, byte_code;  ///< In PyCodeObject.
    std::size_t ascii_text;                                     ///< In a str.
};

constexpr std::array python_layouts{PythonLayout{8, 24, -1, 24, 32, 104, 40, 104, 112, 120, 0, 48},
                                    PythonLayout{9, 24, -1, 24, 32, 104, 40, 104, 112, 120, 0, 48},
                                    PythonLayout{10, 24, -1, 24, 32, 96, 40, 104, 112, 120, 0, 48},
                                    PythonLayout{11, 56, 8, 48, 32, 56, 72, 112, 120, 136, 184, 48},
                                    PythonLayout{12, 56, 0, 8, 0, 56, 68, 112, 120, 136, 192, 40},
                                    PythonLayout{13, 72, -1, 8, 0, 56, 68, 112, 120, 136, 200, 40},
                                    PythonLayout{14, 72, -1, 8, 0, 56, 68, 112, 120, 136, 208, 40}};

template <class Integer>
Integer integer_in(std::string_view bytes, std::size_t at) {
    Integer value = 0;
    if (at + sizeof value <= bytes.size())
        std::memcpy(&value, bytes.data() + at, sizeof value);
    return value;
}

/// Until 3.10 the table is pairs of steps in bytes and lines. Before 3.10 a pair's lines follow its bytes.
int line_by_pairs(std::string_view table, int line, std::int64_t offset, bool lines_follow) {
    constexpr int no_line = -128;
    for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
        offset -= integer_in<std::uint8_t>(table, at);
        if (const auto step = (integer_in<std::uint8_t>(table, at + 1) ^ 128) - 128;
            lines_follow ? offset >= 0 : step != no_line)
            line += step;
        if (offset < 0)
            break;
    }
    return line;
}

/// From 3.11 each entry starts with a byte whose top bit is set, and which holds its form and its length.
int line_by_locations(std::string_view table, int line, std::int64_t offset) {
    constexpr unsigned first_one_line_form = 10, first_long_form = 13, no_location = 15;
    for (std::size_t at = 0; at < table.size() && offset >= 0; ++at) {
        const unsigned head = integer_in<std::uint8_t>(table, at);
        const unsigned form = head >> 3 & 15;
        if (head < 128)
            continue;
        offset -= 2 * std::int64_t{(head & 7) + 1};
        if (form >= first_long_form && form != no_location) {
            unsigned number = 0;
            for (unsigned i = 0, byte = 64; (byte & 64) != 0 && i < 4; ++i) {
                byte = integer_in<std::uint8_t>(table, at + 1 + i);
                number |= (byte & 63) << (6 * i);
            }
            line += static_cast<int>(number >> 1) * ((number & 1) != 0 ? -1 : 1);
        } else if (form >= first_one_line_form && form != no_location) {
            line += static_cast<int>(form - first_one_line_form);
        }
    }
    return line;
}

class PythonReader {
public:
    PythonReader(const ReadMemory& read, const PythonLayout& layout) : read_(read), layout_(layout) {}

    std::vector<PythonFrame> frames_of(std::string_view state) const {
        constexpr int most_frames = 48;
        auto frame = integer_in<std::uint64_t>(state, layout_.current);
        if (layout_.within >= 0)
            frame = integer_in<std::uint64_t>(read_(frame, 16), static_cast<std::size_t>(layout_.within));
        std::vector<PythonFrame> frames;
        for (int depth = 0; frame != 0 && depth < most_frames; ++depth) {
            const std::string fields = read_(frame, layout_.instruction + 8);
            // The frames through which C calls Python have no file.
            if (PythonFrame found = describe(fields); glob_match_any({"*.py*", "<*>", "*/*"}, found.file) &&
                                                      found.file != "<shim>" && !found.function.empty() &&
                                                      found.line > 0)
                frames.push_back(std::move(found));
            frame = integer_in<std::uint64_t>(fields, layout_.previous);
        }
        return frames;
    }

private:
    static constexpr std::size_t length_at = 16;

    PythonFrame describe(std::string_view frame) const {
        constexpr std::size_t bytes_at = 32;
        constexpr std::uint64_t tag_bits = 7, longest_table = 1 << 20;
        const std::uint64_t address = integer_in<std::uint64_t>(frame, layout_.code) & ~tag_bits;
        const std::string code = read_(address, layout_.line_table + 8);
        PythonFrame found{text_at(integer_in<std::uint64_t>(code, layout_.file)), 0,
                          text_at(integer_in<std::uint64_t>(code, layout_.name))};
        const int first = integer_in<std::int32_t>(code, layout_.first_line);
        if (found.file.empty() || first < 0 || first > 1 << 24)
            return {};
        const auto table_at = integer_in<std::uint64_t>(code, layout_.line_table);
        const std::string table =
            read_(table_at + bytes_at,
                  std::min(integer_in<std::uint64_t>(read_(table_at, bytes_at), length_at), longest_table));
        const std::int64_t last = integer_in<std::int32_t>(frame, layout_.instruction);
        const std::uint64_t pointer = integer_in<std::uint64_t>(frame, layout_.instruction);
        found.line =
            layout_.minor <= 10
                ? line_by_pairs(table, first, layout_.minor == 10 ? 2 * last : last, layout_.minor < 10)
                : line_by_locations(table, first, static_cast<std::int32_t>(pointer - address - layout_.byte_code));
        return found;
    }

    /// A compact str has its characters after its header, in the narrowest width that holds them all.
    std::string text_at(std::uint64_t address) const {
        constexpr std::size_t state_at = 32, longest = 1024, wider_header_311 = 24, wider_header = 16;
        const std::string header = read_(address, state_at + 1);
        const auto length = integer_in<std::uint64_t>(header, length_at);
        const unsigned state = integer_in<std::uint8_t>(header, state_at);
        const std::size_t width = state >> 2 & 7;
        const bool is_compact = (state & 32) != 0;
        const bool is_ascii = (state & 64) != 0;
        if (!is_compact || length > longest || (width != 1 && width != 2))
            return {};
        const std::size_t start = layout_.ascii_text + (is_ascii              ? 0
                                                        : layout_.minor <= 11 ? wider_header_311
                                                                              : wider_header);
        const std::string bytes = read_(address + start, length * width);
        std::string wide;
        for (const char byte : bytes)
            wide.append(1, byte).append(width == 1 ? 1 : 0, '\0');
        return utf16_to_utf8(wide);
    }

    const ReadMemory& read_;
    const PythonLayout& layout_;
};

/// A PyThreadState starts with the links of its interpreter's list, and later holds the thread's identity.
bool is_state_of(const ReadMemory& read, std::string_view state, std::uint64_t address, std::uint64_t identity) {
    constexpr std::size_t previous_at = 0, next_at = 8, interpreter_at = 16, first_identity_at = 120;
    const auto links_back = [&](std::size_t link, std::size_t back) {
        const auto other = integer_in<std::uint64_t>(state, link);
        return other == 0 || integer_in<std::uint64_t>(read(other, 16), back) == address;
    };
    bool is_own = identity == 0;
    // Windows' thread ids, and its `long`, have 32 bits.
    for (std::size_t at = first_identity_at; at < state.size() && !is_own; at += 4)
        is_own = identity ==
                 (identity > UINT32_MAX ? integer_in<std::uint64_t>(state, at) : integer_in<std::uint32_t>(state, at));
    return is_own && integer_in<std::uint64_t>(state, interpreter_at) != 0 && links_back(previous_at, next_at) &&
           links_back(next_at, previous_at);
}

}  // namespace

int python_minor_in(const Strings& modules) {
    for (const std::string& path : modules) {
        const std::string name = lower(paths::name(path));
        std::string_view rest =
            name.starts_with("python3") || name.starts_with("libpython3") ? after(name, "python3") : "";
        rest.remove_prefix(rest.starts_with('.') ? 1 : 0);
        const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
        // The build without a GIL, python3.13t, has other layouts.
        if (!digits.empty() && !rest.substr(digits.size()).starts_with('t'))
            return to_int(digits);
    }
    return 0;
}

// The interpreter's loop keeps the thread's state on the C stack, so no symbol is needed to find it.
std::vector<PythonFrame> read_python_stack(const ReadMemory& read, int minor, std::uint64_t stack_pointer,
                                           std::uint64_t identity) {
    constexpr std::size_t searched_stack = 256 << 10, most_tried = 6000, state_size = 200;
    constexpr std::uint64_t lowest_address = 1 << 16, highest_address = 1ULL << 47;
    const PythonLayout* layout = find_first(python_layouts, [minor](const auto& each) { return each.minor == minor; });
    const std::string stack = layout != nullptr ? read(stack_pointer & ~7ULL, searched_stack) : "";
    std::set<std::uint64_t> tried;
    for (std::size_t at = 0; at < stack.size() && tried.size() < most_tried; at += 8) {
        const auto address = integer_in<std::uint64_t>(stack, at);
        if (address % 8 != 0 || address < lowest_address || address > highest_address ||
            address - stack_pointer < stack.size() || !tried.insert(address).second)
            continue;
        const std::string state = read(address, state_size);
        if (!is_state_of(read, state, address, identity))
            continue;
        if (auto frames = PythonReader(read, *layout).frames_of(state); !frames.empty())
            return frames;
    }
    return {};
}

}  // namespace triage::os
