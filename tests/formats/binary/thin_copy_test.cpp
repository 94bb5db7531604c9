#include <random>

#include "core/collect/image/sparse_file.h"
#include "core/engine/subjects.h"
#include "core/formats/binary/binary.h"
#include "core/formats/binary/fatbin.h"
#include "core/formats/binary/fatbin_entry.h"
#include "core/formats/binary/fatbin_layout.h"
#include "core/formats/binary/thin_copy.h"
#include "tests/support/harness.h"

namespace triage::test {

class ThinCopyTest : public QObject {
    Q_OBJECT

    static void put(std::string& bytes, std::size_t at, std::uint64_t value, std::size_t size) {
        std::memcpy(&bytes.at(at), &value, size);
    }

    /// PTX for one to three GPUs, which names its module in its kernel and its toolkit. One in five is a link stub.
    static std::string random_module(std::mt19937& random, int number) {
        using namespace fatbin_layout;
        const bool is_stub = random() % 5 == 0;
        std::string module = std::string(module_header::usual_start) + std::string(8, '\0');
        for (unsigned sm = 70, last = 70 + static_cast<unsigned>(random() % 3) * 10; sm <= last; sm += 10) {
            std::string ptx = "// Cuda compilation tools, release 12." + std::to_string(number) +
                              ", V12\n.version 8.0\n.target sm_" + std::to_string(sm) +
                              (is_stub ? "\n" : "\n.entry k" + std::to_string(number) + "(\n");
            ptx.resize(is_stub ? 8 * (100 + random() % 500) : 8 * (1100 + random() % 2000), ' ');
            std::string header(entry_header::size, '\0');
            put(header, entry_header::kind, entry_header::ptx_kind, 2);
            put(header, entry_header::header_size, header.size(), 4);
            put(header, entry_header::payload_size, ptx.size(), 8);
            put(header, entry_header::architecture, sm, 2);
            module.append(header).append(ptx);
        }
        put(module, module_header::entries_size, module.size() - module_header::size, 8);
        return module;
    }

    /// All that a check takes from a file's GPU code.
    static std::string reading_of(const ByteSource& file) {
        const auto binary = read_binary(file, "libsample.so");
        std::string text = binary->damage.part + " " + binary->gpu_code.toolkit + " " + binary->gpu_code.static_runtime;
        for (const ModuleGroup& group : binary->gpu_code.groups) {
            text +=
                "\n" + std::to_string(group.count) + (group.empty ? " stubs of " : " of ") + group.images.back().name();
            for (std::size_t i = 0; i < std::min(group.extents.size(), most_named_modules); ++i)
                text += " " + join(module_kernels(file, group.extents[i]), ",");
        }
        return text;
    }

    /// Returns the share of the bytes that were kept.
    static double compare_with_copy(const ByteSource& file, std::size_t piece_size) {
        const Scratch scratch;
        SparseFile copy(scratch.path("copy"));
        Chunk piece;
        copy_thinly(
            file.size(),
            [&] {
                piece = file.read_some(piece.offset + piece.data.size(), piece_size, "piece");
                return std::string_view(piece.data);
            },
            [&copy](std::uint64_t at, std::string_view bytes) { copy.put(at, bytes); });
        copy.finish(file.size());
        [&] { COMPARE_TEXT(reading_of(copy), reading_of(file)); }();
        return static_cast<double>(os::status(scratch.path("copy")).size) / static_cast<double>(file.size());
    }

private slots:
    void random_modules_read_as_from_the_whole_file() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            std::string bytes;
            for (int number = 0; number < 240; ++number)
                bytes += random_module(random, number);
            VERIFY_CONTAINS(reading_of(MemorySource(bytes)), " k1");
            QVERIFY(compare_with_copy(MemorySource(bytes), 1000 + random() % 70000) < 0.5);
            // Cut off, and with a header that makes no sense.
            compare_with_copy(MemorySource(std::string_view(bytes).substr(0, random() % bytes.size())), 4096);
            bytes.at(bytes.find(fatbin_magic, random() % 1'000'000) + 8 + random() % 24) ^= 0x40;
            compare_with_copy(MemorySource(bytes), 4096);
        }
    }

    void an_archive_is_unpacked_thinly_until_a_trial_needs_all_of_it() {
        SKIP_WITHOUT("zip")
        std::mt19937 random(1);
        std::string bytes;
        for (int number = 0; number < 240; ++number)
            bytes += random_module(random, number);
        const Scratch scratch;
        scratch.write("kernels.fatbin", bytes);
        scratch.build("zip -q box.zip kernels.fatbin");
        Workspace workspace;
        for (const bool trial : {false, true}) {
            const Request request{.paths = {scratch.path("box.zip")}, .trial = trial};
            const auto copy =
                os::open_file(open_subjects(request, "", workspace, Progress()).subjects.at(0)->binaries.at(0));
            COMPARE_TEXT(reading_of(*copy), reading_of(MemorySource(bytes)));
            QCOMPARE(copy->read(0, bytes.size(), "copy").data == bytes, trial);
        }
    }

    void nvidias_libraries_read_as_from_the_whole_file() {
        const std::string folder = TOOLKIT_FOLDER "/lib64/";
        if (!os::is_file(folder + "libcublas.so"))
            QSKIP("this needs the CUDA Toolkit's libraries");
        for (const char* name : {"libcublas.so", "libcusparse.so"})
            QVERIFY2(compare_with_copy(*os::open_file(folder + name), 1 << 18) < 0.6, name);
    }
};

TRIAGE_TEST(ThinCopyTest)

}  // namespace triage::test

#include "thin_copy_test.moc"
