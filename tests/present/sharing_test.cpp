#include <random>

#include "core/fixes/spell.h"
#include "core/model/json.h"
#include "core/present/redaction.h"
#include "core/present/shared_commands.h"
#include "tests/support/harness.h"

namespace triage::test {

class SharingTest : public QObject {
    Q_OBJECT

    static constexpr const char* failure = "RuntimeError: CUDA out of memory";

    static std::string shared_forms(const Report& report, bool whole_log = false) {
        std::string all;
        for (const Format format : {Format::html, Format::markdown, Format::json, Format::terminal})
            all += render(report, format, {.redact = true, .terminal = {.verbose = true}, .whole_log = whole_log});
        return all;
    }

    static std::string masked_line(const std::string& line) {
        return redacted(explain(line + "\n" + failure), {}).log.excerpt.at(0).text;
    }

    static std::string script(const std::vector<Command>& commands) {
        std::string all;
        for (const Command& command : commands)
            all += name_of(command.shell) + "> " + command.text + "\n";
        return all;
    }

    static std::vector<Command> shared_steps(Steps steps, Platform platform, const std::string& home,
                                             const Names& names) {
        return share_steps(steps, {platform}, home, names,
                           [&names](std::string_view, const std::string& text) { return names.mask(text); });
    }

    static std::string first_fix(const Report& report) { return script(report.findings.at(0).fixes.at(0).commands); }

private slots:
    void a_shared_form_holds_the_quoted_lines_and_says_so() {
        const std::string log =
            std::string("private plan /opt/merger/plan.py\n1\n2\nframe\ncall\n") + failure + "\nhint\n3\nprivate too\n";
        const Report report = explain(log);
        const std::string shared = shared_forms(report);
        QVERIFY(!contains(shared, "private too") && !contains(shared, "private plan") && !contains(shared, "merger"));
        for (const Format format : {Format::html, Format::markdown, Format::terminal}) {
            VERIFY_CONTAINS(render(report, format, {.redact = true}), "Masked for sharing");
            QVERIFY(!contains(render(report, format, {.redact = false}), "Masked for sharing"));
        }
        const Report opened = report_from_json(render(report, Format::json, {.redact = true}));
        QVERIFY(opened.masked && opened.log.excerpt.size() == 4);
        VERIFY_CONTAINS(render(opened, Format::html, {}), "9 lines, 4 are");
        for (const char* form : {"--html", "--markdown", "--json"})
            VERIFY_CONTAINS(run_gputriage({"explain", "-", "--redact", "--whole-log", form, "-"}, {}, log).output,
                            "private too");
        VERIFY_CONTAINS(render(report, Format::json, {}), "private too");
    }

    void a_log_on_one_line_is_not_shared_whole() {
        std::string filler;
        while (filler.size() < 2000)
            filler += "step done ";
        QVERIFY(!contains(shared_forms(explain("private " + filler + failure + " " + filler + " private")), "private"));
    }

    /// Each line has "fakefake" in what must not be shared.
    void secrets_and_names_are_masked_in_the_forms_that_programs_print() {
        std::string left;
        for (const std::string& line : words(read_file(source_path("data/secrets.txt")), "\n")) {
            if (contains(lower(shared_forms(explain(line + "\n" + failure))), "fakefake"))
                left += masked_line(line) + "\n";
        }
        QVERIFY2(left.empty(), left.c_str());
    }

    void a_key_without_a_name_is_known_by_its_form() {
        const std::string base62 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
        for (const auto& [letters, length] :
             {std::pair(base62, 32U), {base62 + "-_", 43U}, {base62 + "+/", 86U}, {"0123456789abcdef", 40U}}) {
            std::mt19937 random(length);
            int missed = 0;
            for (int round = 0; round < 50; ++round) {
                std::string key;
                while (key.size() < length)
                    key += letters[random() % letters.size()];
                missed += contains(masked_line("signing in with " + key + " now"), key) ? 1 : 0;
            }
            // Chance makes a few look like words.
            QVERIFY2(missed <= 2, (letters + " " + std::to_string(missed)).c_str());
        }
    }

    void what_an_answer_needs_survives() {
        std::string altered;
        for (const std::string& line : words(read_file(source_path("data/not_secrets.txt")), "\n")) {
            if (masked_line(line) != line)
                altered += masked_line(line) + "\n";
        }
        QVERIFY2(altered.empty(), altered.c_str());
    }

    void a_folder_or_account_named_like_a_word_changes_no_answer() {
        for (const auto& [name, error] :
             Values{{"pytorch", "AssertionError: Torch not compiled with CUDA enabled"},
                    {"whl", "AssertionError: Torch not compiled with CUDA enabled"},
                    {"flash-attn", "ModuleNotFoundError: No module named 'flash_attn'"},
                    {"mylittlemodule", "ModuleNotFoundError: No module named 'mylittlemodule'"},
                    {"memory", failure},
                    {"tesla", "Tesla P40: no kernel image is available for execution on the device"}}) {
            for (const std::string folder : {"/scratch/", "/media/", "/home/"}) {
                const Report report = explain("Traceback (most recent call last):\n  File \"" + folder + name +
                                              "/train.py\", line 3\n" + error);
                Report shared = redacted(report, {{name}, "/home/" + name, name});
                localise(shared, Language::english);
                COMPARE_TEXT(shared.summary.text, report.summary.text);
                COMPARE_TEXT(shared.findings.at(0).title, report.findings.at(0).title);
                COMPARE_TEXT(first_fix(shared), first_fix(report));
                COMPARE_TEXT(shared.log.excerpt.back().text, error);
                VERIFY_CONTAINS(shared.log.excerpt.at(1).text, folder + "USER/train.py");
            }
        }
    }

    void only_the_user_is_masked_in_a_path() {
        for (const std::string path :
             {"/home/@/anaconda3/lib/a.so", "/home/@/work/trial/miniconda3/a.so", "/scratch/@/work/trial/a.so",
              R"(C:\Users\@\AppData\a.dll)", R"(C:\Users\@\work\trial\a.dll)", R"(C:\Users\@>python a.py)"}) {
            for (const char* user : {"zhao", "USER"})
                COMPARE_TEXT(masked_line(replace_all(path, "@", user)), replace_all(path, "@", "USER"));
        }
        COMPARE_TEXT(masked_line("/home/user/t5x/a.py"), "/home/USER/t5x/a.py");
        const Report own = explain(std::string("/srv/zhao/work/trial/a.so:/scratch/qian/b.so\n") + failure);
        COMPARE_TEXT(redacted(own, {{"zhao"}}).log.excerpt.at(0).text, "/srv/USER/work/trial/a.so:/scratch/USER/b.so");
    }

    void a_path_in_the_home_folder_still_works_in_sh() {
        SKIP_WITHOUT("sh")
        for (const std::string home : {"/home/zhao", "/srv/Li Ming/zhao"}) {
            Names names;
            names.add_user("zhao");
            for (const std::string& rest : Strings{"", "/work/trial", "/my lib/it's $x `y`", "/a:" + home + "/b"}) {
                const Steps all{SetVariable{"A", home + rest, VariableEdit::prepend},
                                SystemChange{.command = {"printf", "%s|", home + rest, "--x=" + home + rest}},
                                Manual{{"echo", home + "/a", "b<2"}}};
                const std::vector<Command> commands = spell(all, {Platform::gnu_linux});
                const auto output = [&home](const std::vector<Command>& steps) {
                    std::string text;
                    for (const Command& step : steps)
                        text += step.text + "\n";
                    return run_program("sh", {"-c", text + "echo \"$A\""}, {{"HOME", home}}).output;
                };
                const std::vector<Command> shared = shared_steps(all, Platform::gnu_linux, home, names);
                QVERIFY2(!contains(script(shared), "zhao") && masks_in(shared).empty(), script(shared).c_str());
                VERIFY_CONTAINS(output(commands), home + rest);
                COMPARE_TEXT(output(shared), output(commands));
            }
        }
    }

    void a_path_in_the_profile_is_spelt_for_cmd_and_powershell() {
        const auto shared = [](const std::string& user, const Step& step) {
            return script(shared_steps({step}, Platform::windows, "C:/Users/" + user, Names()));
        };
        COMPARE_TEXT(shared("zhao", Manual{{R"(C:\Users\zhao\v\python.exe)", "numpy<2"}}),
                     R"(cmd> "%USERPROFILE%\v\python.exe" "numpy<2")"
                     "\n"
                     R"(powershell> & "$env:USERPROFILE\v\python.exe" 'numpy<2')"
                     "\n");
        COMPARE_TEXT(shared("Li Ming", Manual{{R"(C:\Users\Li Ming\it's $1\a.exe)", "b"}}),
                     R"(cmd> "%USERPROFILE%\it's $1\a.exe" b)"
                     "\n"
                     R"(powershell> & "$env:USERPROFILE\it's `$1\a.exe" b)"
                     "\n");
        COMPARE_TEXT(shared("zhao", SetVariable{"PATH", R"(c:\users\zhao\bin)", VariableEdit::prepend}),
                     R"(cmd> set "PATH=%USERPROFILE%\bin;%PATH%")"
                     "\n"
                     R"(powershell> $env:PATH = "$env:USERPROFILE\bin;" + $env:PATH)"
                     "\n");
    }

    void a_mask_that_stays_in_a_command_is_announced() {
        const auto markdown = [](const std::string& environment, const std::string& more = {}) {
            return render(explain(more + "Traceback (most recent call last):\n  File \"" + environment +
                                  "/lib/python3.10/site-packages/torch/cuda/__init__.py\", line 3\n"
                                  "AssertionError: Torch not compiled with CUDA enabled"),
                          Format::markdown, {});
        };
        const std::string at_home = markdown("/home/zhao/venv");
        VERIFY_CONTAINS(at_home, "~/venv/bin/python");
        QVERIFY(!contains(at_home, "in place of") && !contains(at_home, "zhao"));
        for (const std::string& elsewhere :
             {markdown("/scratch/zhao/venv"), markdown("/home/zhao/venv", "reading /home/qian/a.csv\n")}) {
            VERIFY_CONTAINS(elsewhere, "/USER/venv/bin/python");
            VERIFY_CONTAINS(elsewhere, "in place of USER");
        }
    }

    void a_url_in_a_command_loses_only_its_password() {
        Names names;
        names.add_user("zhao");
        COMPARE_TEXT(
            script(shared_steps({ChangePackages{.installer = "pip",
                                                .packages = {{"zhao", "zhao"}},
                                                .options = {.index = "https://bot:s3cr3t@zhao.org/users/zhao/simple"}}},
                                Platform::gnu_linux, "", names)),
            "sh> python -m pip install zhao --index-url https://SECRET@zhao.org/users/zhao/simple\n");
    }

    void the_words_of_a_watched_command_are_masked() {
        SKIP_WITHOUT("sh")
        for (const char* form : {"--markdown", "--html", "--json"}) {
            const std::string shared =
                run_gputriage({"run", "--redact", form, "-", "--", "sh", "-c", "echo CUDA out of memory; exit 1",
                               "--wandb-key=fakefake1", "wandb.key=fakefake2", "--hf_token", "fakefake three",
                               "+db.password=fakefake", "--password=a fakefake"})
                    .output;
            VERIFY_CONTAINS(shared, "wandb.key=SECRET");
            QVERIFY2(!contains(shared, "fakefake"), shared.c_str());
        }
    }

    void a_failure_outside_the_gpu_shows_its_cause_and_fix() {
        const Report report = explain("ModuleNotFoundError: No module named 'cv2'");
        for (const Format format : {Format::terminal, Format::markdown}) {
            const std::string shown = render(report, format, {});
            VERIFY_CONTAINS(shown, "pip install opencv-python");
            VERIFY_CONTAINS(shown, report.findings.at(0).cause.substr(0, 20));
            VERIFY_CONTAINS(before(shown, "\n"), "cv2");
        }
    }
};

TRIAGE_TEST(SharingTest)

}  // namespace triage::test

#include "sharing_test.moc"
