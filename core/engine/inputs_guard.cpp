#include "core/engine/inputs_guard.h"

#include <set>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/engine/saved_reports.h"
#include "core/os/files.h"
#include "core/os/system.h"

namespace triage {
namespace {

bool is_same_file(const os::FileStatus& output, const std::string& input) {
    const os::FileStatus status = input == "-" ? os::standard_input_status() : os::status(input);
    return status.kind == os::FileKind::file && status.identity == output.identity;
}

/// A watched command has our standard input, and may name a file inside a word: --input=a, sh -c 'cat <a'.
Strings named_inputs(const Request& request) {
    Strings inputs = request.paths;
    for (const Strings& more : {request.machines, request.include_folders, Strings{request.root, request.cudnn}})
        append(inputs, more);
    for (const std::string& word : request.command) {
        Strings parts = words(word, " \t\n=<>|;&'\"");
        parts.push_back(word);
        for (const std::string& part : parts) {
            const std::string path =
                request.folder.empty() || paths::is_absolute(part) ? part : paths::join(request.folder, part);
            if (os::is_file(path))
                inputs.push_back(path);
        }
    }
    if (!request.command.empty())
        inputs.emplace_back("-");
    return inputs;
}

void require_replaceable(const std::string& output, const Request& request, Replacing replacing) {
    const os::FileStatus status = os::status(output);
    if (status.kind != os::FileKind::file)
        return;
    const bool is_spare = status.size == 0 || is_our_output(output);
    const std::string real = os::real_path(os::absolute_path(output));
    for (const std::string& input : named_inputs(request)) {
        // People keep a report in the folder that it is about, and write it again.
        const bool holds_it = os::is_folder(input) && paths::is_inside(real, os::real_path(os::absolute_path(input)));
        if (is_same_file(status, input) || (holds_it && !is_spare))
            throw Failure("error.output-is-input", {{"path", output}});
    }
    if (!is_spare && replacing == Replacing::unasked)
        throw Failure("error.output-not-ours", {{"path", output}});
}

/// One spelling for a file that may not exist yet.
std::string place_of(const std::string& output) {
    const std::string whole = os::real_path(os::absolute_path(output));
    const std::string place = paths::join(os::real_path(paths::parent(whole)), paths::name(whole));
    return os::is_windows ? lower(place) : place;
}

}  // namespace

void require_free(const Strings& outputs, const Request& request, Replacing replacing) {
    std::set<std::string> places;
    for (const std::string& output : outputs) {
        if (output == "-" || os::descriptor_named(output) || os::status(output).kind == os::FileKind::special)
            continue;
        require_replaceable(output, request, replacing);
        os::require_writable(output);
        if (!places.insert(place_of(output)).second)
            throw Failure("error.output-twice", {{"path", output}});
    }
}

void require_unread(const std::string& output, const Facts& facts, const os::FileIdentities& read) {
    const os::FileStatus status = os::status(output);
    // The search of a folder looks into an earlier report that lies there, and takes nothing from it.
    if (output == "-" || os::descriptor_named(output) || status.kind != os::FileKind::file || is_our_output(output))
        return;
    std::set<std::string> named(facts.run.loaded.begin(), facts.run.loaded.end());
    for (const UnreadFile& file : facts.unread)
        named.insert(file.path);
    for (const FileReport& file : facts.files) {
        named.insert(file.path);
        for (const Library& library : file.libraries)
            named.insert(library.path.value_or(""));
        for (const LoadFault& fault : file.faults) {
            named.insert(fault.path);
            for (const Copy& copy : fault.copies)
                named.insert(copy.path);
        }
    }
    if (read.contains(status.identity) ||
        any_of(named, [&status](const std::string& path) { return is_same_file(status, path); }))
        throw Failure("error.output-is-input", {{"path", output}});
}

}  // namespace triage
