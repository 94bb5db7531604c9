#include "tests/support/readers.h"

#include "core/engine/output.h"
#include "core/engine/session.h"
#include "core/formats/binary/binary.h"
#include "core/formats/binary/fatbin.h"
#include "core/formats/binary/manifest.h"
#include "core/formats/log/log_reader.h"
#include "core/formats/system/api_sets.h"
#include "core/formats/system/ld_cache.h"
#include "core/model/json.h"
#include "core/probe/parent.h"
#include "core/rules/comparison.h"

namespace triage::test {
namespace {

void binary(std::string_view bytes) {
    const MemorySource file(bytes);
    const auto read = read_binary(file, "libsample.so");
    read->exports("cudaMalloc");
    if (read->elf) {
        for (const ElfImport& import : read->elf->symbols.imports())
            read->elf->symbols.defines(import);
        read->elf->symbols.exports();
    }
    for (const ModuleGroup& group : read->gpu_code.groups)
        module_kernels(file, group.extents.front());
    diagnose(ReportKind::check, {.targets = {{.sm = 90, .cuda = "12.0"}}, .gpu_libraries = {{.code = read->gpu_code}}});
}

void log(std::string_view bytes) {
    try {
        LogReader reader("sample");
        reader.feed(bytes);
        render(diagnose(ReportKind::explain, {.log = reader.finish()}), Format::html, {});
    } catch (const Failure&) {
        return;
    }
}

void report(std::string_view bytes) {
    try {
        const Report saved = report_from_json(bytes);
        for (const Format format : {Format::terminal, Format::html, Format::markdown, Format::json})
            render(saved, format, {.redact = false, .terminal = {.width = 80, .verbose = true}});
        compare_reports(saved, {});
    } catch (const Failure&) {
        return;
    }
}

void probe_records(std::string_view bytes) {
    ProbeTranscript transcript;
    transcript.take(bytes.substr(0, bytes.size() / 2));
    transcript.take(bytes.substr(bytes.size() / 2));
    decode_request(bytes);
    encode(transcript.answer());
}

}  // namespace

const std::map<std::string, Reader>& readers() {
    static const std::map<std::string, Reader> all{
        {"elf", binary},
        {"pe", binary},
        {"fatbin", binary},
        {"ld-cache",
         [](std::string_view bytes) { LdCache(bytes).find("libc.so.6"), LdCache(bytes).paths_starting("lib"); }},
        {"api-sets",
         [](std::string_view bytes) { ApiSets(bytes).host("api-ms-win-core-file-l1-1-0.dll", "kernel32.dll"); }},
        {"manifest", [](std::string_view bytes) { read_manifest(bytes); }},
        {"log", log},
        {"report", report},
        {"probe", probe_records}};
    return all;
}

}  // namespace triage::test
