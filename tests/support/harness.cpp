#include "tests/support/harness.h"

#include <QDir>
#include <QProcess>
#include <QStandardPaths>
#include <memory>
#include <stdexcept>

#include "core/base/paths.h"
#include "core/model/findings.h"
#include "core/os/files.h"
#include "core/os/system.h"

namespace triage::test {
namespace {

std::map<std::string, std::function<std::unique_ptr<QObject>()>>& test_classes() {
    static std::map<std::string, std::function<std::unique_ptr<QObject>()>> classes;
    return classes;
}

QString qt(const std::string& text) {
    return QString::fromStdString(text);
}

}  // namespace

bool add_test_class(const char* name, const std::function<std::unique_ptr<QObject>()>& make) {
    return test_classes().emplace(name, make).second;
}

int run_test_classes(int count, char** values) {
    os::prepare_process();
    for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_VISIBLE_DEVICES", "CUDA_FORCE_PTX_JIT",
                             "CUDA_DISABLE_PTX_JIT", "LANGUAGE"})
        qunsetenv(name);
    qputenv("LC_ALL", "C.UTF-8");
    const QTemporaryDir state;
    qputenv(os::is_windows ? "LOCALAPPDATA" : "XDG_STATE_HOME", state.path().toUtf8());
    const bool one_class = count > 1 && test_classes().contains(values[1]);
    int failures = 0;
    for (const auto& [name, make] : test_classes()) {
        if (!one_class || name == values[1])
            failures += QTest::qExec(make().get(), one_class ? count - 1 : count, one_class ? values + 1 : values);
    }
    return failures == 0 ? 0 : 1;
}

std::string source_path(const std::string& relative) {
    return os::absolute_path(paths::join(TESTS_FOLDER, relative));
}

std::string fixture_path(const std::string& relative) {
    return os::absolute_path(paths::join(FIXTURES_FOLDER, relative));
}

std::string read_file(const std::string& path) {
    return os::read_text(path).value();
}

Strings files_in(const std::string& folder) {
    Strings found;
    for (const QString& name : QDir(qt(folder)).entryList(QDir::Files, QDir::Name))
        found.push_back(paths::join(folder, name.toStdString()));
    return found;
}

bool has_program(const char* name) {
    return !os::is_windows && !QStandardPaths::findExecutable(name).isEmpty();
}

Finished run_program(const std::string& program, const Strings& arguments, const Values& environment,
                     const std::string& input) {
    QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
    for (const auto& [name, text] : environment)
        variables.insert(qt(name), qt(text));
    QStringList list;
    for (const std::string& argument : arguments)
        list.push_back(qt(argument));
    QProcess process;
    process.setProcessEnvironment(variables);
    process.start(qt(program), list);
    process.write(QByteArray::fromStdString(input));
    process.closeWriteChannel();
    const bool exited = process.waitForFinished(280'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

Finished run_gputriage(const Strings& arguments, const Values& environment, const std::string& input) {
    return run_program(paths::parent(os::executable_path()) + "/gputriage", arguments, environment, input);
}

std::string gputriage_command() {
    return quote_sh(paths::parent(os::executable_path()) + "/gputriage");
}

std::string Scratch::path(const std::string& relative) const {
    return paths::join(os::real_path(folder_.path().toStdString()), relative);
}

std::string Scratch::write(const std::string& relative, std::string_view bytes) const {
    os::NewFile(path(relative)).append(bytes);
    return path(relative);
}

std::string Scratch::copy(const std::string& from, const std::string& relative) const {
    return write(relative, read_file(from));
}

Finished Scratch::shell(const std::string& script) const {
    const std::string helpers = R"sh(
        exe() { made=$1; code=$2; shift 2; mkdir -p "$(dirname "$made")"; echo "$code" | ${CC:-gcc} -w -o "$made" -xc - -xnone ${CC:+-s} $LINK "$@"; }
        lib() { made=$1; code=$2; shift 2; exe "$made" "$code" -shared -fPIC -Wl,-soname,"$(basename "$made")" "$@"; }
        LINK=-Wl,--no-as-needed
    )sh";
    return run_program("bash", {"-ec", helpers + "cd " + quote_sh(path()) + "\n" + script});
}

void Scratch::build(const std::string& script) const {
    if (const Finished done = shell(script); done.status != 0)
        throw std::runtime_error((qWarning("%s", done.errors.c_str()), "a fixture did not build"));
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (qEnvironmentVariableIsSet(name))
        old_ = qgetenv(name);
    qputenv(name, QByteArray::fromStdString(value));
}

ScopedVariable::~ScopedVariable() {
    if (old_)
        qputenv(name_, *old_);
    else
        qunsetenv(name_);
}

Report run(const Request& request) {
    Report report = Session().run(request, Progress());
    localise(report, Language::english);
    return report;
}

Report check(const std::string& path, Request request) {
    request.kind = ReportKind::check;
    request.paths = {path};
    return run(request);
}

Report explain(const std::string& text) {
    return run({.kind = ReportKind::explain, .pasted_text = text});
}

Report judged(ReportKind kind, const Facts& facts) {
    Report report = diagnose(kind, facts);
    localise(report, Language::english);
    return report;
}

std::string refusal(const Request& request) {
    try {
        run(request);
        return {};
    } catch (const Failure& failure) {
        return say(Language::english, failure.key(), failure.values()).empty() ? "no sentence for " + failure.key()
                                                                               : failure.key();
    }
}

std::string raised(const Report& report) {
    Strings found;
    for (const Finding& finding : report.findings) {
        if (finding.severity != Severity::info)
            found.push_back(name_of(finding.severity) + " " + kind_of(finding) +
                            (finding.title == finding.id ? " (no title)" : ""));
    }
    return join(found, ", ");
}

std::string value(const Report& report, const char* name) {
    return report.findings.empty() ? "(no finding)" : value_of(report.findings.front().values, name);
}

const Library& library_named(const Report& report, const std::string& name) {
    static const Library absent{.path = "(not in the tree)"};
    const Library* found = find_first(report.files.at(0).libraries, [&name](const Library& library) {
        return equal_ignoring_case(library.name, name);
    });
    return found != nullptr ? *found : absent;
}

std::string verdicts(const Report& report) {
    Strings results;
    for (const Verdict& verdict : report.files.at(0).verdicts)
        results.push_back(name_of(verdict.overall));
    return join(results, " ");
}

}  // namespace triage::test
