#include "core/collect/files/glibc_needs.h"

#include "core/base/containers.h"

namespace triage {

void add_glibc_faults(HostFiles& files, const Values& host_paths, const Version& glibc,
                      std::vector<FileReport>& reports) {
    if (!glibc)
        return;
    for (FileReport& report : reports) {
        const BinaryPtr binary = files.open(value_of(host_paths, report.path));
        if (!binary || !binary->elf)
            continue;
        LoadFault fault{.kind = FaultKind::version,
                        .library = "libc.so.6",
                        .version = glibc.text(),
                        .importer = report.path,
                        .optional = report.role == FileRole::plug_in};
        for (const SymbolVersion& needed : binary->elf->symbols.versions) {
            if (!needed.file.empty() && !needed.weak && needed.name.starts_with("GLIBC_") &&
                Version(after(needed.name, "GLIBC_")).release() > glibc)
                add_unique(fault.symbols, std::string(needed.name));
        }
        if (!fault.symbols.empty())
            report.faults.push_back(std::move(fault));
    }
}

}  // namespace triage
