#include "core/base/paths.h"
#include "core/model/json.h"
#include "core/os/system.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

const std::string site = "venv/lib/python3.11/site-packages";

/// "libx.so empty of pkg in use", for each.
std::string unread(const Report& report) {
    Strings lines;
    for (const UnreadFile& file : report.unread)
        lines.push_back(std::string(paths::name(file.path)) + " " + name_of(file.cause) +
                        (file.package.empty() ? "" : " of " + file.package) + (file.in_use ? " in use" : ""));
    return join(lines, ", ");
}

}  // namespace

class UnreadFilesTest : public QObject {
    Q_OBJECT

private slots:
    void init() { SKIP_WITHOUT("gcc") }

    void what_only_has_the_name_of_code_is_listed_in_a_folder_and_an_archive() {
        const Scratch scratch;
        scratch.build(R"sh(
            mkdir app; cd app; : >a.so; ln -s gone.so.1 b.so.1; ln -s b.so.1 b.so
            echo 'version https://git-lfs.github.com/spec/v1' >c.dll; echo '<!DOCTYPE html>' >d.fatbin
            head -c 100000 /dev/zero >e.so.1.2; ln -s e.so.1.2 e.so; echo '404: Not Found' >f.cubin; : >g.ptx; ln -s h.so h.so
            cd ..; tar -czf app.tar.gz app)sh");
        for (const char* subject : {"app", "app.tar.gz"})
            COMPARE_TEXT(unread(check(scratch.path(subject))),
                         "a.so empty, b.so.1 dangling-link, c.dll git-lfs, d.fatbin web-page, e.so.1.2 zeros, f.cubin "
                         "not-binary, g.ptx empty, h.so dangling-link");
        COMPARE_TEXT(check(scratch.path("app")).unread.at(1).detail, "gone.so.1");
        const UnreadFile link = check(scratch.path("app.tar.gz")).unread.at(1);
        COMPARE_TEXT(link.path + " " + link.detail,
                     scratch.path("app.tar.gz!/app/b.so.1 ") + scratch.path("app.tar.gz!/app/gone.so.1"));
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.path("app/a.so")}}), "error.content-empty");
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.path("app/e.so.1.2")}}),
                     "error.content-other");
        QCOMPARE(run({.kind = ReportKind::check, .paths = {scratch.path("app"), scratch.path()}}).unread.size(), 8U);
    }

    void what_is_meant_to_be_so_is_not() {
        const Scratch scratch;
        scratch.build(R"sh(
            lib tree/opt/libgood.so.1 ''; cd tree; mkdir -p usr/lib etc/alternatives
            ln -s libgone.so.1 usr/lib/libgone.so; ln -s /opt/libgood.so.1 etc/alternatives/libchosen.so.3
            ln -s /etc/alternatives/libchosen.so.3 usr/lib/libchosen.so.3; ln -s /nowhere/libcuda.so.1 opt/libcuda.so.1
            printf '/* GNU ld script */\nGROUP ( libc.so.6 )' >libc.so; echo 'INPUT(-ltinfo)' >libtermcap.so
            echo 12ab >libgood.so.1.hmac; : >ld.so.conf; echo '.TH LD.SO 8' >ld.so.8; echo x >._libgood.so
            printf '\312\376\272\276\0\0\0\2' >mac.so; echo 'add.s32 %r1, %r2, 1;' >piece.ptx
            echo 'See libblas.' >README.libcblas.so.3)sh");
        COMPARE_TEXT(unread(check(scratch.path("tree"), {.gpus = {"T4"}})), "");
    }

    void a_load_tells_of_what_it_rejects_and_reaches_what_it_misses() {
        const Scratch scratch;
        scratch.build(R"sh(
            lib app/lib/liba.so ''; lib app/lib/libb.so ''; exe app/run 'int main(){}' -Lapp/lib -la -lb -Wl,-rpath,'$ORIGIN/lib'
            : >app/lib/liba.so; ln -sf gone app/lib/libb.so; ln -s gone app/lib/libspare.so)sh");
        const Report report = check(scratch.path("app"));
        QCOMPARE(report.files.at(0).faults.at(0).kind, FaultKind::unusable);
        COMPARE_TEXT(unread(report), "libb.so dangling-link in use, libspare.so dangling-link");
    }

    void an_environment_is_held_against_its_records() {
        const Scratch scratch;
        scratch.write(
            site + "/my_ops-1.0.dist-info/RECORD",
            "ops/libcut.so,sha256=x,9000\r\nops/libplaceholder.so,sha256=x,0\r\nops/libnote.so,sha256=x,5\r\nops/"
            "kernels.cubin,sha256=x,700\r\nops/libunsized.so,,\r\nops/_C.cpython-311-x86_64-linux-gnu.so,,\r\n");
        scratch.build("cd " + site +
                      "; mkdir ops; cd ops; echo note >libnote.so; touch libcut.so libplaceholder.so libunsized.so "
                      "kernels.cubin _C.cpython-311-x86_64-linux-gnu.so _old.cpython-38-x86_64-linux-gnu.so");
        COMPARE_TEXT(
            unread(check(scratch.path("venv"))),
            "_C.cpython-311-x86_64-linux-gnu.so empty of my-ops in use, _old.cpython-38-x86_64-linux-gnu.so empty, "
            "kernels.cubin empty of my-ops in use, libcut.so empty of my-ops in use, libunsized.so empty of my-ops");
    }

    void archives_inside_are_listed_if_they_hold_code() {
        SKIP_WITHOUT("zip")
        const Scratch scratch;
        scratch.build(R"sh(
            lib libops.so ''; echo 1,2 >table.csv; echo text >README; mkdir box
            zip -q box/ops-1.0-cp311-cp311-linux_x86_64.whl libops.so; zip -q box/pip-24.0-py3-none-any.whl README
            zip -q box/code.zip README libops.so; zip -q box/data.zip table.csv README; zip -q box/weights.pt libops.so
            tar -czf box/code.tar.gz README libops.so; tar -czf box/data.tar.gz table.csv README
            tar -cf box.tar box; zip -qr box.zip box)sh");
        for (const char* subject : {"box", "box.tar", "box.zip"})
            COMPARE_TEXT(unread(check(scratch.path(subject))),
                         "code.tar.gz nested-archive, code.zip nested-archive, ops-1.0-cp311-cp311-linux_x86_64.whl "
                         "nested-archive");
        COMPARE_TEXT(refusal({.kind = ReportKind::check, .paths = {scratch.path("box/data.zip")}}),
                     "error.no-binaries");
    }

    void nothing_in_an_archive_that_may_hold_code_is_passed_over() {
        SKIP_WITHOUT("zip")
        const Scratch scratch;
        scratch.build(R"sh(
            lib libops.so ''; lib box/libgood.so ''; exe t64.exe 'int main(){}'; echo text >README
            zip -q box/ops-1.0-py3-none-any.whl README libops.so; zip -q box/pip-24.0-py3-none-any.whl README t64.exe
            zip -q box/ops.jar libops.so; zip -q box/notes.docx README; gzip -c libops.so >box/libops.so.gz
            zip -q inner.zip libops.so; tar -czf box/deep.tar.gz inner.zip; echo 7z >box/ops.7z
            head -c 5000000 /dev/urandom >data; tar -czf box/late.tar.gz data libops.so
            tar -czf box.tar.gz box)sh");
        COMPARE_TEXT(replace_all(unread(check(scratch.path("box.tar.gz"))), " nested-archive", ""),
                     "deep.tar.gz, late.tar.gz, libops.so.gz, ops-1.0-py3-none-any.whl, ops.7z, ops.jar");
        VERIFY_CONTAINS(unread(check(scratch.path("box"))), "ops-1.0-py3-none-any.whl");
    }

    void closed_files_and_folders_are_listed() {
        const Scratch scratch;
        // The build's folder may be closed to another user.
        scratch.build("cp " + quote_sh(paths::parent(os::executable_path()) + "/gputriage") + " .");
        const bool is_root = trim(scratch.shell("id -u").output) == "0";
        if (is_root && !has_program("setpriv"))
            QSKIP("root can read anything, and there is no setpriv to become another user");
        scratch.build(
            "lib app/closed/liba.so ''; lib app/listed/libb.so ''; lib app/libc.so ''; mkdir app/lost+found; chmod -R "
            "a+rX .; chmod 0 app/closed app/libc.so app/lost+found; chmod 444 app/listed");
        const Finished done =
            scratch.shell(std::string(is_root ? "setpriv --reuid 65534 --regid 65534 --clear-groups " : "") +
                          "./gputriage check app --json -");
        scratch.build("chmod -R u+rwX app");
        COMPARE_TEXT(unread(report_from_json(done.output)), "closed denied, libc.so denied, libb.so denied");
    }
};

TRIAGE_TEST(UnreadFilesTest)

}  // namespace triage::test

#include "unread_files_test.moc"
