#include <set>

#include "core/fixes/spell.h"
#include "core/knowledge/knowledge.h"
#include "core/os/system.h"
#include "tests/support/kind_cases.h"
#include "tests/support/wine.h"

namespace triage::test {

namespace {

std::vector<Command> set_variable(Platform platform, const std::string& name, const std::string& value,
                                  VariableEdit edit = VariableEdit::set) {
    return spell({SetVariable{name, value, edit}}, {platform});
}

std::vector<Command> command_line(Platform platform, const Strings& words) {
    return spell({Manual{words}}, {platform});
}

}  // namespace

class ShellsTest : public QObject {
    Q_OBJECT

    const Strings words{"torch==2.8.0+cu128",
                        "numpy<2",
                        "jax[cuda12]>=0.4,!=0.5",
                        "a,b",
                        "12.10",
                        "-DCUDA_ARCH=8.6",
                        "-I:x",
                        "--gpu=sm_90",
                        "1kb",
                        "0x10",
                        R"(C:\My App\)",
                        "a&b^c|(d)",
                        "it's $(x) `y` @z",
                        "50%OFF",
                        "x;y",
                        "https://a.example/whl/cu128",
                        "torch==2.*",
                        "~"};

    static void add_steps(const std::vector<Command>& commands, Shell shell, std::string& script) {
        for (const Command& command : commands)
            script += command.shell == shell || command.shell == Shell::any ? command.text + "\n" : "";
    }

    /// A script that has `program` print each word and variable in brackets, and what it must print.
    std::pair<std::string, std::string> echoes(Shell shell, const std::string& program) const {
        const Platform platform = shell == Shell::sh ? Platform::gnu_linux : Platform::windows;
        std::string script;
        std::string expected;
        for (const std::string& word : words) {
            if (shell == Shell::cmd && !is_safe_in_cmd_quotes(word))
                continue;
            add_steps(set_variable(platform, "V", "old"), shell, script);
            add_steps(set_variable(platform, "V", word, VariableEdit::prepend), shell, script);
            add_steps(command_line(platform, {program, word, "end"}), shell, script);
            expected.append("[").append(word).append("][end]").append(word).append(shell == Shell::sh ? ":old\n"
                                                                                                      : ";old\n");
        }
        add_steps(set_variable(platform, "W", "a b"), shell, script);
        add_steps(spell({SetVariable{.name = "V", .value = "${W}_it's/${W}", .expands = true}}, {platform}), shell,
                  script);
        add_steps(spell({SystemChange{.command = {program, "${W}x $y"}, .expands = true}}, {platform}), shell, script);
        expected += "[a bx $y]a b_it's/a b\n";
        add_steps(set_variable(platform, "V", "", VariableEdit::unset), shell, script);
        add_steps(command_line(platform, {program}), shell, script);
        return {script, expected + "none\n"};
    }

    static std::string build_echo(const Scratch& scratch, const std::string& compiler, const std::string& path) {
        scratch.build("CC=" + compiler + "; LINK=; exe " + quote_sh(path) +
                      R"( 'char* getenv(); int _dowildcard; int main(int n, char** v) { while (*++v) printf("[%s]", *v);
                      puts(getenv("V") ? getenv("V") : "none"); }')");
        return path;
    }

    /// Every command that any wording or kind leads to on that system.
    static std::set<std::string> all_commands(Platform platform, Shell shell) {
        std::vector<Facts> cases;
        for (KindCase& each : kind_cases())
            cases.push_back(std::move(each.facts));
        for (const LogPattern& pattern : records().patterns) {
            if (pattern.role == PatternRole::signature)
                cases.push_back(logging(std::string(pattern.wordings.front().example)));
        }
        std::set<std::string> texts;
        for (Facts& facts : cases) {
            facts.machine.platform = platform;
            for (const Finding& finding : judged(ReportKind::explain, facts).findings) {
                std::vector<Command> commands = finding.verify.commands;
                for (const Fix& fix : finding.fixes)
                    append(commands, fix.commands);
                for (const Command& command : commands)
                    texts.insert(command.snippet == Snippet::none &&
                                         (command.shell == shell || command.shell == Shell::any)
                                     ? command.text
                                     : "");
            }
        }
        return texts;
    }

    static Finished powershell(const Scratch& scratch, const std::string& script) {
        return run_program("pwsh", {"-NoProfile", "-File", scratch.write("script.ps1", script)},
                           {{"POWERSHELL_TELEMETRY_OPTOUT", "1"}, {"POWERSHELL_UPDATECHECK", "Off"}});
    }

private slots:
    void initTestCase() { SKIP_WITHOUT("gcc") }

    void words_and_variables_get_through_plain_sh() {
        const Scratch scratch;
        const auto [script, expected] = echoes(Shell::sh, build_echo(scratch, "gcc", scratch.path("my tools/show")));
        COMPARE_TEXT(run_program("sh", {"-c", script}).output, expected);
    }

    void words_and_variables_get_through_cmd() {
        SKIP_WITHOUT("wine")
        build_echo(Scratch(), "x86_64-w64-mingw32-gcc", Wine::get().drive() + "/show.exe");
        Scratch().build("cd " + Wine::get().drive() + "; mkdir 'my tools'; cp show.exe 'my tools'");
        for (const char* program : {R"(C:\show.exe)", R"(C:\my tools\show.exe)"}) {
            const auto [script, expected] = echoes(Shell::cmd, program);
            COMPARE_TEXT(Wine::get().batch(script), expected);
        }
    }

    void words_and_variables_get_through_powershell() {
        SKIP_WITHOUT("pwsh")
        const Scratch scratch;
        for (const char* program : {"show", "my tools/show"}) {
            const auto [script, expected] =
                echoes(Shell::powershell, build_echo(scratch, "gcc", scratch.path(program)));
            COMPARE_TEXT(powershell(scratch, script).output, expected);
        }
    }

    void plain_sh_parses_every_command() {
        const std::set<std::string> commands = all_commands(Platform::gnu_linux, Shell::sh);
        QVERIFY(commands.size() > 50);
        for (const std::string& command : commands)
            QVERIFY2(run_program("sh", {"-nc", command}).status == 0, command.c_str());
    }

    void powershell_parses_every_command() {
        SKIP_WITHOUT("pwsh")
        const std::set<std::string> commands = all_commands(Platform::windows, Shell::powershell);
        QVERIFY(commands.size() > 50);
        std::string script;
        for (const std::string& command : commands) {
            // Windows' own PowerShell 5 does not know these.
            QVERIFY2(!contains(command, " && ") && !contains(command, " || "), command.c_str());
            script +=
                "$c = " + quote_powershell(command) + "; try { $null = [ScriptBlock]::Create($c) } catch { $c }\n";
        }
        COMPARE_TEXT(powershell(Scratch(), script + "'parsed'").output, "parsed\n");
    }
};

TRIAGE_TEST(ShellsTest)

}  // namespace triage::test

#include "shells_test.moc"
