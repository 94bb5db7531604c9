#include "core/os/watch/snapshot.h"

#include "core/base/containers.h"

namespace triage::os {

std::int64_t Snapshot::number(const char* name) const {
    return parse_integer(text(name)).value_or(0);
}

std::string Snapshot::text(const char* name) const {
    return value_of(facts, name);
}

// Records of four fields, each ended by a NUL, which no path, name or variable can hold.
std::string Snapshot::encoded() const {
    std::string bytes;
    const auto add = [&bytes](std::initializer_list<std::string_view> fields) {
        for (const std::string_view field : fields)
            bytes.append(field.substr(0, field.find('\0'))) += '\0';
    };
    for (const auto& [name, value] : facts)
        add({"fact", name, value, ""});
    for (const NativeFrame& frame : stack.frames)
        add({"native", frame.library, frame.function, ""});
    for (const PythonFrame& frame : stack.python)
        add({"python", frame.file, frame.function, std::to_string(frame.line)});
    return bytes;
}

Snapshot Snapshot::decode(std::string_view bytes) {
    const Strings fields = split(bytes, std::string_view("\0", 1));
    Snapshot snapshot;
    for (std::size_t at = 0; at + 4 <= fields.size(); at += 4) {
        if (fields[at] == "fact")
            snapshot.facts[fields[at + 1]] = fields[at + 2];
        else if (fields[at] == "native")
            snapshot.stack.frames.push_back({fields[at + 1], fields[at + 2]});
        else
            snapshot.stack.python.push_back({fields[at + 1], to_int(fields[at + 3]), fields[at + 2]});
    }
    return snapshot;
}

}  // namespace triage::os
