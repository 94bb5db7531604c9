#include "core/formats/binary/binary.h"
#include "core/formats/binary/elf_layout.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

Damage damage_of(std::string_view bytes) {
    return read_binary(MemorySource(bytes), "sample")->damage;
}

std::string with_zeros_from(std::string bytes, std::size_t start) {
    const std::size_t size = bytes.size();
    bytes.resize(start);
    bytes.resize(size);
    return bytes;
}

/// As sstrip leaves the header.
std::string without_section_headers(std::string elf) {
    elf.replace(elf_layout::ehdr64.e_shoff, 8, 8, '\0');
    elf.replace(elf_layout::ehdr64.e_shnum, 4, 4, '\0');
    return elf;
}

/// Builds libk.so with a fatbin laid out as nvcc does. `wrapper` is the fields of its wrapper, if it has one.
std::string library_with_fatbin(const Scratch& scratch, const std::string& wrapper) {
    scratch.write("k.s", ".section .nv_fatbin,\"a\"\n.balign 8\nmodule: .incbin \"" +
                             source_path("data/driver/cu13.0-sm_90.fatbin") +
                             "\"\n.section .nvFatBinSegment,\"aw\"\n.balign 8\n" + wrapper + "\n");
    scratch.build("lib libk.so '' k.s -Wl,-z,noexecstack");
    return read_file(scratch.path("libk.so"));
}

}  // namespace

class IncompleteBinaryTest : public QObject {
    Q_OBJECT

private slots:
    void a_library_cut_off_anywhere_is_damaged() {
        for (const char* name : {"elf/library", "elf/narrow", "pe/library", "pe/narrow"}) {
            const std::string bytes = read_file(source_path("data/seeds/") + "/" + name);
            const auto whole = read_binary(MemorySource(bytes), name);
            QVERIFY(!whole->damage);
            for (std::size_t size = (whole->pe ? whole->pe->end_of_sections : bytes.size()) - 1; size > 64; size -= 7)
                QVERIFY2(damage_of(std::string_view(bytes).substr(0, size)),
                         (name + (" " + std::to_string(size))).c_str());
        }
    }

    void an_elf_that_ends_in_zeros_is_damaged() {
        const std::string bytes = read_file(source_path("data/seeds/elf/library"));
        for (std::size_t start = 64; start <= bytes.size() - elf_layout::shdr64.size; start += 61)
            QVERIFY2(damage_of(with_zeros_from(bytes, start)), std::to_string(start).c_str());
    }

    void a_dll_that_ends_in_zeros_is_damaged() {
        SKIP_WITHOUT("x86_64-w64-mingw32-gcc")
        const Scratch scratch;
        scratch.build("echo 'int f() { return 0; }' | x86_64-w64-mingw32-gcc -xc - -shared -s -o a.dll");
        const std::string bytes = read_file(scratch.path("a.dll"));
        QVERIFY(!damage_of(bytes) && damage_of(with_zeros_from(bytes, bytes.size() / 2)));
    }

    void damage_is_seen_by_name_in_a_folder_and_in_a_closure() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        scratch.build("lib lib/libx.so ''; exe app 'int main(){}' -Llib -lx -Wl,-rpath,$PWD/lib");
        const std::string whole = read_file(scratch.path("lib/libx.so"));
        for (const auto& [bytes, still_loads] :
             {std::pair(whole.substr(0, whole.size() - 1), true), std::pair(whole.substr(0, whole.size() / 2), false),
              std::pair(with_zeros_from(whole, whole.size() / 2), false)}) {
            QVERIFY(check(scratch.write("lib/libx.so", bytes)).files.at(0).damage);
            QVERIFY(check(scratch.path("lib")).files.at(0).damage);
            const Report report = check(scratch.path("app"));
            QVERIFY(library_named(report, "libx.so").damage);
            QCOMPARE(library_named(report, "libx.so").path.has_value(), still_loads);
        }
    }

    void gpu_code_is_found_without_section_headers() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        const std::string bytes = library_with_fatbin(scratch, ".long 0x466243B1, 1\n.quad module, 0");
        const Request request{.gpus = {"H100", "T4"}};
        const Report stripped = check(scratch.write("libstripped.so", without_section_headers(bytes)), request);
        COMPARE_TEXT(verdicts(stripped), "native none");
        QCOMPARE(stripped.files.at(0).gpu_code.images,
                 check(scratch.path("libk.so"), request).files.at(0).gpu_code.images);
    }

    void gpu_code_that_cannot_be_found_is_unknown() {
        SKIP_WITHOUT("gcc")
        const Scratch scratch;
        for (const char* wrapper : {"", ".long 0x466243B1, 1\n.quad 0, 0", ".long 0x466243B1, 2\n.quad module, 0"}) {
            const std::string bytes = without_section_headers(library_with_fatbin(scratch, wrapper));
            const Report report = check(scratch.write("libstripped.so", bytes), {.gpus = {"T4"}});
            QVERIFY(report.gpu_libraries.at(0).unreadable && !report.files.at(0).damage);
            COMPARE_TEXT(verdicts(report), "unknown");
        }
        scratch.build("lib libplain.so 'int f(){}'");
        const std::string plain = without_section_headers(read_file(scratch.path("libplain.so")));
        COMPARE_TEXT(verdicts(check(scratch.write("libplain.so", plain), {.gpus = {"T4"}})), "no-gpu-code");
    }
};

TRIAGE_TEST(IncompleteBinaryTest)

}  // namespace triage::test

#include "incomplete_binary_test.moc"
