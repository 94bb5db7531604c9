#include "core/collect/inputs/folder_scan.h"
#include "core/collect/inputs/opener.h"

namespace triage {
namespace {

/// It need not be a binary: some environments start Python through a script.
bool claims(const Sniff& sniff) {
    return !sniff.is_folder && is_python_program(sniff.path) && find_python_context(sniff.files, sniff.path);
}

Subject open(const Sniff& sniff, const Progress& progress) {
    const PythonContext python = find_python_context(sniff.files, sniff.path).value();
    Subject subject{.kind = Subject::Kind::folder, .path = sniff.path, .folder = python.prefix, .python = python};
    if (sniff.files.open(sniff.path)->is_checkable())
        subject.binaries = {sniff.path};
    scan_folders(sniff.files, python.site_packages, subject, progress);
    return subject;
}

}  // namespace

/// A Python interpreter, with the packages that it would import.
extern const Opener python_program_opener{claims, open};

}  // namespace triage
