#include <random>

#include "core/base/shell.h"
#include "core/model/json.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

/// A command, and all that its caller has arranged around it.
struct Scene {
    std::string arranged;  ///< Steps that come before the command, or before `gputriage`.
    std::string steps;
    std::string redirections;
    bool on_terminal = false;
    bool piped = false;
};

Scene scene_of(unsigned seed) {
    std::mt19937 random(seed);
    const auto one_of = [&random](const Strings& choices) { return choices[random() % choices.size()]; };
    // HUP, INT, QUIT, USR1, PIPE, ALRM, TERM, CHLD, TSTP, XFSZ and the first real-time signal.
    const Strings numbers{"1", "2", "3", "10", "13", "14", "15", "17", "20", "25", "34"};
    Scene scene{.on_terminal = seed % 3 == 0, .piped = seed % 3 == 1 || random() % 4 == 0};
    for (auto count = random() % 4; count > 0; --count) {
        scene.arranged += one_of({" ignore:", " block:"});
        scene.arranged += one_of(numbers);
    }
    scene.redirections = one_of({"", "", " <old", " <&-"});
    scene.redirections += seed % 3 == 2 ? one_of({" >out", " >>old", " 1<>old", " >/dev/full", " >/dev/null"})
                                        : one_of({"", "", "", "", " >out", " >&-"});
    const bool has_output = !scene.redirections.ends_with(">&-");
    scene.redirections += one_of({has_output && !contains(scene.redirections, "null") ? " 2>&1" : " 2>err", " 2>err",
                                  " 2>>old", " 2>&-", scene.on_terminal ? "" : " 2>/dev/full"});
    scene.redirections += one_of({"", " 3>three", has_output ? " 3>&1" : ""});
    scene.steps = "process describe:0 describe:1 describe:2 describe:3";
    for (auto count = 2 + random() % 8; count > 0; --count) {
        scene.steps += one_of({" write:", " write:", " write:", " write:", " seek:", " truncate:", " describe:"});
        scene.steps += one_of({"1:", "1:", "2:", "2:", "3:"});
        scene.steps += one_of({"0", "1", "17", "300", "4097", "70000"});
    }
    // The report is written where the command left off.
    scene.steps += " end:2";
    scene.steps += one_of({"", "", " close:1 write:1:5", " exit:1", " exit:42", " raise:15", " raise:9", " raise:14"});
    return scene;
}

struct Aftermath {
    int status = 0;
    Values written;  ///< By where it went.
};

Aftermath play(const Scene& scene, const std::string& tools, const std::string& watcher) {
    const Scratch scratch;
    scratch.write("old", "what was here before\n");
    // The command's errors are redirected by a shell of its own, so that no shell's words about its end join them.
    scratch.write("command",
                  "exec actor" + scene.arranged + " exec " + watcher + " actor " + scene.steps + scene.redirections);
    // CTest leaves its own log open as descriptor 3.
    scratch.write(
        "scene",
        std::string("exec 3>&- 4>&2 2>/dev/null; { bash -c 'exec 2>&4 4>&-; . ./command'; echo $? >status; }") +
            (scene.piped ? " | cat >piped" : ""));
    scratch.shell("PATH=" + quote_sh(tools) + ":$PATH; touch out err three piped\n" +
                  (scene.on_terminal ? "typist -- bash scene >screen" : "bash scene >screen </dev/null"));
    Aftermath outcome{to_int(trim(read_file(scratch.path("status"))))};
    for (const char* name : {"record", "out", "err", "old", "three", "piped", "screen"})
        outcome.written[name] = read_file(scratch.path(name));
    if (!watcher.empty()) {
        const int code = load_report(scratch.path("report.json")).run.exit_code;
        outcome.status = outcome.status == (code == 0 ? 0 : 1) ? code : -outcome.status - 1;
    }
    return outcome;
}

std::string place_of_errors(const Scene& scene) {
    const auto says = [&scene](const char* words) { return contains(scene.redirections, words); };
    if (!says("2>&1"))
        return says("2>err") ? "err" : says("2>>old") ? "old" : says("2>") ? "" : "screen";
    return says(">out") ? "out" : says(">old") ? "old" : scene.piped ? "piped" : "screen";
}

/// The report follows the command's own bytes, and holds none that are only the command's.
bool differs_by_report(const std::string& bare, const std::string& watched) {
    return watched.starts_with(bare) && !contains(watched.substr(bare.size()), "\xff");
}

}  // namespace

/// Whatever a command does and wherever its output goes, it learns, writes and ends the same as without `run`.
class LikenessTest : public QObject {
    Q_OBJECT

private slots:
    void a_watched_command_is_like_the_bare_one() {
        SKIP_WITHOUT("gcc")
        const Scratch tools;
        for (const std::string name : {"actor", "typist"})
            tools.build("gcc -w -o " + name + " " + quote_sh(source_path("fixtures/" + name + ".c")) + " -lutil");
        for (unsigned seed = 0; seed < 90; ++seed) {
            const Scene scene = scene_of(seed);
            const Aftermath bare = play(scene, tools.path(), "");
            const Aftermath watched = play(scene, tools.path(), gputriage_command() + " run --json report.json --");
            const std::string about = "seed " + std::to_string(seed) + ":" + scene.arranged + " exec " + scene.steps +
                                      scene.redirections + (scene.piped ? " | cat" : "") + "\n";
            QVERIFY2(contains(bare.written.at("record"), "describe:3"), about.c_str());
            QVERIFY2(watched.status == bare.status, (about + std::to_string(watched.status)).c_str());
            for (const auto& [place, bytes] : bare.written) {
                const std::string& seen = watched.written.at(place);
                QVERIFY2(
                    seen == bytes || (place == place_of_errors(scene) && differs_by_report(bytes, seen)),
                    (about + place + ":\n" + bytes.substr(0, 1500) + "\nwatched:\n" + seen.substr(0, 1500)).c_str());
            }
        }
    }
};

TRIAGE_TEST(LikenessTest)

}  // namespace triage::test

#include "likeness_test.moc"
