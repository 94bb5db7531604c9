#include <random>

#include "core/knowledge/knowledge.h"
#include "core/present/redaction.h"
#include "tests/support/harness.h"
#include "tests/support/kind_cases.h"

namespace triage::test {

class RedactionTest : public QObject {
    Q_OBJECT

    static std::string made_up(std::mt19937& random, std::size_t length,
                               std::string_view letters = "bcdfghjkmnpqrstvwxz") {
        std::string text;
        while (text.size() < length)
            text += letters[random() % letters.size()];
        return text;
    }

    /// A line, and what of it must not be shared.
    static std::pair<std::string, std::string> planted(std::mt19937& random, std::size_t which) {
        const std::string token = made_up(random, 24, "ABCDEFGHabcdefgh0123456789") + "7";
        const std::string host = made_up(random, 5) + "-" + std::to_string(10 + random() % 80);
        const std::string user = made_up(random, 7);
        const std::string ip = Strings{"10.", "172.", "192."}[random() % 3] + std::to_string(random() % 256) + "." +
                               std::to_string(random() % 256) + "." + std::to_string(1 + random() % 250);
        const std::vector<std::pair<Strings, std::string>> forms{
            {{"using hf_@", "ghp_@", "key sk-proj-@", "HF_TOKEN=@", "export DB_PASSWORD='@'", "MY_SERVICE=@",
              "Authorization: Bearer @", "pip install -i https://bot:@%pypi.example.com/simple",
              "python a.py --api-key @ --x", "a.py --password=@", "{\"access_token\": \"@\"}",
              "GET /a?X-Amz-Signature=@&b=1", "wandb login @", "curl -u bot:@ x",
              "docker login r.example.com -u a -p @", "Serial Number      : @"},
             token},
            {{"@:4121:4188 [0] NCCL WARN Cuda failure", "srun: error: @: task 0: Exited with exit code 1",
              "slurmstepd: error: *** JOB 7 ON @ CANCELLED AT 1", "[@:01234] *** Process received signal ***",
              "  host      : @", "SLURM_JOB_NODELIST=@", "(base) me%@:~/x$ python a.py", "[me%@ ~]$ ls",
              "failed to connect to [@]:29500", "https://@.corp/simple", "\\\\@\\share\\a.dll"},
             host},
            {{"/scratch/@/a.py", "/gpfs/home/@/a.py", "/lustre/users/@/a.py", "/mnt/c/Users/@/a.py",
              "D:\\Users\\@\\a.py", "/nfs/home/k/@/a.py", "/big/disk/@/miniconda3/lib/a.py", "@%login:~$ ls",
              "write to @%example.org", "USER=@"},
             user},
            {{"MASTER_ADDR=@", "worker @ died", "(pid=12, ip=@)", "NET/Socket : Using [0]eth0:@<0>", "tcp://@:29500"},
             ip},
            {{"peer fd12:@::7 left"}, made_up(random, 4, "abcdef") + ":1"}};
        const auto& [lines, secret] = forms[which % forms.size()];
        return {replace_all(replace_all(lines[which / forms.size() % lines.size()], "@", secret), "%", "@"), secret};
    }

    static std::string every_shared_form(const Report& report) {
        std::string all = shared_document(report, Language::english).title;
        for (const Format format : {Format::html, Format::markdown, Format::json, Format::terminal})
            all += render(report, format, {.redact = true, .terminal = {.verbose = true}, .whole_log = true});
        return lower(all);
    }

    static std::string commands_of(const Report& report) {
        std::string all;
        for (const Finding& finding : report.findings) {
            for (const Fix& fix : finding.fixes) {
                for (const Command& command : fix.commands)
                    all += command.text + "\n";
            }
        }
        return all;
    }

private slots:
    void nothing_planted_is_in_any_shared_form() {
        for (unsigned seed = 0; seed < 80; ++seed) {
            std::mt19937 random(seed);
            const auto [line, secret] = planted(random, seed);
            const std::string word = made_up(random, 9);
            Report report = explain(line + "\nRuntimeError: CUDA error: out of memory\nafter " + line + "\n");
            QVERIFY(contains(render(report, Format::json, {}), secret));
            report.machine.environment = {{"CUDA_LICENCE", word + "a"},
                                          {"PATH", "/usr/bin:/scratch/" + word + "b/bin"}};
            report.run.command = {"python", "a.py", "--token", word + "c", line};
            report.files = {{.path = "/work/" + word + "d/libx.so"}};
            report.differences = {{{"difference.variable", {{"name", "CUDA_LICENCE"}}}, word + "e", word + "f"}};
            const std::string shared = every_shared_form(report);
            QVERIFY2(!contains(shared, lower(secret)), line.c_str());
            QVERIFY2(!contains(shared, word), std::string(after(shared, word).substr(0, 60)).c_str());
        }
    }

    void what_a_run_is_given_and_writes_is_masked() {
        SKIP_WITHOUT("sh")
        const Finished run = run_gputriage({"run", "--redact", "--json", "-", "--", "sh", "-c",
                                            "echo CUDA error with $2 >&2; exit 1", "sh", "--token", "s3cr3t-v4lue"},
                                           {{"CUDA_ACCOUNT", "acme-research"}, {"CUDA_VISIBLE_DEVICES", "0,1"}});
        VERIFY_CONTAINS(run.output, "CUDA error with");
        QVERIFY(!contains(run.output, "s3cr3t") && !contains(run.output, "acme-research"));
    }

    void versions_and_symbols_stay_readable() {
        for (const std::string line :
             {"nvidia-curand-cu12   10.3.9.90", "[pip3] nvidia-cudnn-cu12==9.1.0.70", "TensorRT 10.0.1.6",
              "cuDNN version: 8.9.7.29", "/usr/lib/libcurand.so.10.3.9.90", "libcublas 12.4.5.8 0 nvidia",
              "Driver 31.0.15.3623", "cudaFree@libcudart.so.12", "c10::add at::cuda::def",
              "max_new_tokens=512 pad_token=0", "CUDA_VISIBLE_DEVICES=0,1 TORCH_CUDA_ARCH_LIST=8.6+PTX",
              "00000000:3B:00.0 at 12:30:45"}) {
            const Report shared = redacted(explain(line + "\nCUDA error: out of memory"), {});
            COMPARE_TEXT(shared.log.excerpt.at(0).text, line);
        }
    }

    void fixes_can_still_be_pasted() {
        std::vector<Report> reports;
        for (const KindCase& each : kind_cases())
            reports.push_back(judged(ReportKind::check, each.facts));
        for (const LogPattern& pattern : records().patterns) {
            if (pattern.role == PatternRole::signature)
                reports.push_back(explain(std::string(pattern.wordings.at(0).example)));
        }
        std::string garbled;
        for (const Report& report : reports) {
            if (const std::string shared = commands_of(redacted(report, {}));
                shared != commands_of(report) && !contains(shared, "USER") && !contains(shared, "~/") &&
                !contains(shared, "\"$HOME\""))
                garbled += shared;
        }
        QVERIFY2(garbled.empty(), garbled.c_str());
    }
};

TRIAGE_TEST(RedactionTest)

}  // namespace triage::test

#include "redaction_test.moc"
