#include "core/engine/inputs_guard.h"

#include <set>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/collect/files/file_names.h"
#include "core/model/json.h"
#include "core/os/files.h"

namespace triage {
namespace {

bool is_same_file(const os::FileStatus& output, const std::string& input) {
    const os::FileStatus status = input == "-" ? os::standard_input_status() : os::status(input);
    return status.kind == os::FileKind::file && status.identity == output.identity;
}

/// People keep a report in the folder that it is about, and write it again.
bool may_be_earlier_report(const std::string& path) {
    if (has_library_name(path) || paths::name(paths::parent(path)) == "conda-meta")
        return false;
    const std::string start = os::read_text(path, 4096).value_or("?");
    return start.empty() || looks_like_report(start) ||
           any_of(Strings{".json", ".html", ".htm", ".md"},
                  [&path](const std::string& extension) { return paths::has_extension(path, extension); });
}

}  // namespace

void require_not_input(const std::string& output, const Request& request) {
    const os::FileStatus status = os::status(output);
    if (status.kind != os::FileKind::file)
        return;
    const std::string real = os::real_path(os::absolute_path(output));
    Strings inputs = request.paths;
    for (const Strings& more : {request.machines, request.include_folders, Strings{request.root, request.cudnn}})
        append(inputs, more);
    if (any_of(request.command,
               [&status](const std::string& word) { return word != "-" && is_same_file(status, word); }))
        throw Failure("error.output-is-input", {{"path", output}});
    for (const std::string& input : inputs) {
        const bool holds_it = os::is_folder(input) && paths::is_inside(real, os::real_path(os::absolute_path(input)));
        if (is_same_file(status, input) || (holds_it && !may_be_earlier_report(real)))
            throw Failure("error.output-is-input", {{"path", output}});
    }
}

void require_not_input(const std::string& output, const Facts& facts) {
    const os::FileStatus status = os::status(output);
    if (status.kind != os::FileKind::file)
        return;
    std::set<std::string> read;
    for (const FileReport& file : facts.files) {
        read.insert(file.path);
        for (const Library& library : file.libraries)
            read.insert(library.path.value_or(""));
        for (const LoadFault& fault : file.faults) {
            read.insert(fault.path);
            for (const Copy& copy : fault.copies)
                read.insert(copy.path);
        }
    }
    if (any_of(read, [&status](const std::string& path) { return is_same_file(status, path); }))
        throw Failure("error.output-is-input", {{"path", output}});
}

}  // namespace triage
