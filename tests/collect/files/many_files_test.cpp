#include "core/collect/files/file_facts.h"
#include "core/formats/archive/archive.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

constexpr int file_count = 60;

/// Copies of a library, with the number in each of its names "x_000" changed.
void write_numbered_copies(const Scratch& scratch, const std::string& from, const std::string& to) {
    const std::string bytes = read_file(scratch.path(from));
    for (int i = 100; i < 100 + file_count; ++i) {
        const std::string name = "x_" + std::to_string(i);
        scratch.write(replace_all(to, "x_000", name), replace_all(bytes, "x_000", name));
    }
}

/// Cancels the job when it is first read.
class CancellingSource final : public ByteSource {
public:
    CancellingSource(std::string_view bytes, Progress& progress) : file_(bytes), progress_(progress) {}

    std::uint64_t size() const override { return file_.size(); }
    std::size_t read_into(std::uint64_t offset, char* out, std::size_t length) const override {
        progress_.cancel();
        return file_.read_into(offset, out, length);
    }

private:
    MemorySource file_;
    Progress& progress_;
};

}  // namespace

/// Indices take over from plain searches after some files, and must give the same answers.
class ManyFilesTest : public QObject {
    Q_OBJECT

private slots:
    void init() { SKIP_WITHOUT("gcc") }

    void copies_are_found_for_late_faults_as_for_early_ones() {
        const Scratch scratch;
        scratch.build("lib libx_000.so ''; lib libuser.so '' libx_000.so");
        write_numbered_copies(scratch, "libuser.so", "app/user_x_000.so");
        write_numbered_copies(scratch, "libx_000.so", "spare/x_000/libx_000.so");
        scratch.build("ln -s $PWD/spare/* app");
        const Report report = check(scratch.path("app"));
        QCOMPARE(report.files.size(), std::size_t{file_count});
        for (const FileReport& file : report.files)
            QCOMPARE(file.faults.at(0).remedy.kind, RemedyKind::prepend_folder);
    }

    void a_hosts_symbols_are_found_for_late_files_as_for_early_ones() {
        const Scratch scratch;
        scratch.build("lib app/libhost.so 'int offered(){}'; lib libuser.so 'int f(){ x_000(); offered(); }'");
        write_numbered_copies(scratch, "libuser.so", "app/user_x_000.so");
        for (const FileReport& file : check(scratch.path("app")).files) {
            if (file.name != "libhost.so")
                QVERIFY(file.faults.at(0).symbols.size() == 1 && file.faults.at(0).symbols[0].starts_with("x_"));
        }
    }

    void a_huge_table_of_names_is_searched_on_the_disk_and_then_let_go() {
        const Scratch scratch;
        const std::string padding(1000, 'n');
        std::string assembly;
        for (int i = 0; i < 9000; ++i)
            assembly += replace_all(".globl @\n@: ret\n", "@", "f" + std::to_string(i) + padding);
        scratch.write("names.s", assembly);
        scratch.build("gcc -shared -z noexecstack names.s -o libnames.so; lib libuser.so 'int f(){ f7" + padding +
                      "(); f7n(); }' libnames.so -Wl,-rpath,$PWD");
        Session session;
        const Report report =
            session.run({.kind = ReportKind::check, .paths = {scratch.path("libuser.so")}}, Progress());
        COMPARE_TEXT(join(report.files.at(0).faults.at(0).symbols, " "), "f7n");
        QCOMPARE(scratch.shell("ls -l /proc/$PPID/fd | grep libnames").status, 1);
        QCOMPARE(session.symbols(scratch.path("libnames.so")).exports.size(), std::size_t{9000});
        QCOMPARE(session.exporters_of("f8" + padding).size(), std::size_t{1});
        scratch.build("lib libnames.so ''");
        QVERIFY(session.exporters_of("f8" + padding).empty());
    }

    void a_cancel_is_heard_inside_one_file() {
        Progress progress;
        const std::string bytes = read_file(source_path("data/seeds/elf/library"));
        QVERIFY_THROWS_EXCEPTION(Cancelled, read_binary(CancellingSource(bytes, progress), "libsample.so", progress));
    }

    void a_cancel_is_heard_inside_a_member_that_is_passed_over() {
        const Scratch scratch;
        scratch.build("head -c 4000000 /dev/zero >data; tar -czf data.tar.gz data");
        Progress progress;
        QVERIFY_THROWS_EXCEPTION(Cancelled, read_archive(
                                                *os::open_file(scratch.path("data.tar.gz")), "data",
                                                [&](const ArchiveMember&) { progress.cancel(); }, progress));
    }

    void a_cancel_is_heard_inside_one_load_and_spoils_no_later_one() {
        const Scratch scratch;
        scratch.build("exe app 'int main(){}'");
        HostFiles files;
        const Subject subject = open_subject(files, scratch.path("app"), Progress());
        Progress progress([&progress](const Stage&) { progress.cancel(); });
        const TargetSystem system;
        Facts facts;
        FileCollector(files, system, facts, progress).add(subject);
        QVERIFY(facts.files.empty());
        FileCollector(files, system, facts, Progress()).add(subject);
        QVERIFY(facts.files.at(0).faults.empty());
    }
};

TRIAGE_TEST(ManyFilesTest)

}  // namespace triage::test

#include "many_files_test.moc"
