#include <random>

#include "core/fixes/planner/plan.h"
#include "core/knowledge/cuda_releases.h"
#include "tests/support/harness.h"
#include "tests/support/python_environment.h"

namespace triage::test {
namespace {

Report advise(const std::string& packages, Request request) {
    request.kind = ReportKind::advise;
    request.packages = words(packages);
    request.platform = request.platform.value_or(Platform::gnu_linux);
    return run(request);
}

std::string commands_of(const std::vector<Command>& commands) {
    std::string text;
    for (const Command& command : commands)
        text += command.text + "\n";
    return text;
}

std::string notes_of(const Report& report) {
    std::string text;
    for (const Message& note : report.plan.notes)
        text += note.text + "\n";
    return text;
}

/// Its last command, which installs.
std::string install_line(const Report& report) {
    return report.plan.commands.empty() ? raised(report)
                                        : std::string(after(report.plan.commands.back().text, "install "));
}

std::string first_advice(const Report& report) {
    return report.findings.at(0).fixes.at(0).action.text;
}

std::string fixes_in_words(const Report& report) {
    std::string text;
    for (const Fix& fix : report.findings.at(0).fixes)
        text += fix.action.text + "\n" + commands_of(fix.commands);
    return text;
}

bool is_unknown(const Report& report) {
    return report.status == Status::unknown && report.plan.packages.empty() &&
           contains(report.summary.text, "none in our tables");
}

/// What the rules for real files say of a package with this build's code and CUDA runtime.
std::string objection_of_rules(const Build& build, const Target& target) {
    const std::string runtime = "libcudart.so." + std::to_string(build.cuda.first());
    Facts facts{.targets = {target}, .files = {{.path = "/a.so", .name = runtime, .version = build.cuda.text()}}};
    facts.files[0].format = build.platform == Platform::windows ? "pe" : "elf";
    if (!build.images.empty())
        facts.gpu_libraries = {
            {.path = "/a.so", .name = "a.so", .code = {.groups = {{.images = build.images, .count = 1}}}}};
    const Architecture& gpu = *architecture(target.sm());
    const bool unknown_to_cuda = build.cuda && !gpu.built_by(build.cuda) &&
                                 (build.family->compiles || build.images.empty() || build.cuda >= gpu.first_toolkit);
    if (unknown_to_cuda || target.sm() < build.oldest_sm)
        return "its CUDA or its source leaves out the GPU";
    return raised(judged(ReportKind::check, facts));
}

bool serves_python(const Build& build, const Version& python) {
    return python >= build.oldest_python && (!build.newest_python || python <= build.newest_python);
}

}  // namespace

class PlannerTest : public QObject {
    Q_OBJECT

private slots:
    void no_plan_is_rejected_by_our_rules_and_no_fitting_build_is_refused() {
        std::mt19937 random(16);
        const auto pick = [&random](const auto& items) { return items[random() % items.size()]; };
        const Strings names = words(
            "torch torchvision torchaudio xformers vllm jax tensorflow onnxruntime paddle cupy tensorrt ctranslate2");
        int plans = 0;
        int refusals = 0;
        for (int round = 0; round < 600; ++round) {
            const Architecture& gpu =
                *architecture(pick(std::vector{37, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 120}));
            const Setting base{.python = {3, pick(std::vector{8, 9, 10, 11, 12, 13, 14})},
                               .platform = round % 3 == 0 ? Platform::windows : Platform::gnu_linux};
            const Version driver(pick(words("460.84 470.82 520.61 535.104 550.54 570.86 580.95 595.58")));
            if (gpu.dropped_by(driver) || driver.first() < driver_of_cuda(gpu.first_toolkit, base.platform).first())
                continue;
            const Target target{"", gpu.sm, driver.text(), cuda_of_driver(driver).text(), base.platform};
            Setting setting = base;
            setting.targets = {target};
            const std::vector<BuildConstraint> wants =
                constraints_of({round % 2 == 0 ? Strings{pick(names)} : Strings{pick(names), pick(names)}});
            const Selection chosen = solve(wants, setting);
            const std::string about =
                wants[0].family->name + " " + target.label() + " " + target.driver + " " + base.python.text();
            for (const Build* build : chosen) {
                const std::string objection = objection_of_rules(*build, target);
                QVERIFY2(objection.empty() && serves_python(*build, base.python) && is_made_for(*build, setting),
                         (about + ": " + build->pinned() + " " + objection).c_str());
                for (const Build* other : chosen) {
                    QVERIFY2(all_of(build->requirements,
                                    [other](const Requirement& each) {
                                        return each.name != other->install.name || each.allows(other->version);
                                    }),
                             about.c_str());
                    QVERIFY2(!build->cuda || !other->cuda || build->cuda.first() == other->cuda.first(), about.c_str());
                }
            }
            plans += static_cast<int>(!chosen.empty());
            if (!chosen.empty() || wants.size() > 1)
                continue;
            ++refusals;
            // A build that needs torch or cuDNN may be refused on their account.
            for (const Build& build : builds_of(*wants[0].family)) {
                const Build* cudnn = default_cudnn(build, setting);
                const bool needs_torch =
                    any_of(build.requirements, [](const Requirement& each) { return each.name == "torch"; });
                if (is_made_for(build, setting) && serves_python(build, base.python) && !needs_torch &&
                    (cudnn == nullptr || objection_of_rules(*cudnn, target).empty()))
                    QVERIFY2(!objection_of_rules(build, target).empty(),
                             (about + ": " + build.pinned() + " fits").c_str());
            }
        }
        QVERIFY(plans > 150 && refusals > 10);
    }

    void an_old_gpu_on_a_new_driver_is_told_why_not_newer() {
        const Report report = advise("torch torchvision", {.gpus = {"GTX 1080"}, .driver = "580.95", .python = "3.12"});
        COMPARE_TEXT(report.plan.packages.at(0).cuda + " " + report.plan.packages.at(1).cuda, "12.6 12.6");
        VERIFY_CONTAINS(commands_of(report.plan.commands), "+cu126 --index-url https://download.pytorch.org/whl/cu126");
        VERIFY_CONTAINS(commands_of(report.plan.pypi_commands), "install torch==2.7.1 torchvision==0.22.1\n");
        VERIFY_CONTAINS(notes_of(report), "no build of it runs on this GPU");
    }

    void an_old_driver_and_an_old_python_learn_what_an_update_opens() {
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"T4"}, .driver = "470.82", .python = "3.12"})),
                        "Driver 580 or later would allow");
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"T4"}, .python = "3.8"})), "would allow torch");
    }

    void cudnn_is_pinned_where_the_newest_has_dropped_the_gpu() {
        const Report report = advise("tensorflow", {.gpus = {"V100"}, .python = "3.11"});
        COMPARE_TEXT(report.plan.packages.back().name + " " + report.plan.packages.back().version,
                     "nvidia-cudnn-cu12 9.10.2.21");
    }

    void other_vendors_get_no_cuda_build() {
        const std::string commands =
            commands_of(advise("torch torchvision", {.gpus = {"Radeon RX 7900 XTX"}}).plan.commands);
        QVERIFY2(contains(commands, "rocm") && !contains(commands, "+cu"), commands.c_str());
        VERIFY_CONTAINS(commands_of(advise("torch", {.gpus = {"Intel Arc A770"}}).plan.commands), "xpu");
    }

    void an_amd_gpu_on_windows_gets_amds_wheels_and_a_gap_is_unknown() {
        const Request radeon{.gpus = {"RX 7900 XTX"}, .platform = Platform::windows};
        const Report torch = advise("torch torchvision", radeon);
        COMPARE_TEXT(raised(torch), "");
        VERIFY_CONTAINS(commands_of(torch.plan.commands), "torchvision[device-gfx1100]");
        VERIFY_CONTAINS(commands_of(torch.plan.commands), "--index-url https://stable.repo.amd.com/rocm/whl-next/");
        QVERIFY(is_unknown(advise("vllm", {.gpus = {"gfx942"}})));
        QVERIFY(is_unknown(advise("torch", {.gpus = {"gfx942"}, .cpu = Cpu::aarch64})));
    }

    void an_amd_gpu_gets_an_index_that_has_its_code() {
        const std::string amds = " --index-url https://stable.repo.amd.com/rocm/whl-next/";
        const auto line = [](const char* packages, const Strings& gpus, Platform platform = Platform::gnu_linux) {
            return replace_all(
                replace_all(install_line(advise(packages, {.gpus = gpus, .platform = platform})), "'", ""), "\"", "");
        };
        for (const Platform platform : {Platform::gnu_linux, Platform::windows}) {
            COMPARE_TEXT(line("torchaudio torchvision torch", {"gfx1151"}, platform),
                         "torch[device-gfx1151] torchaudio torchvision[device-gfx1151]" + amds);
            COMPARE_TEXT(line("torch<2.14", {"Radeon RX 6700 XT"}, platform), "torch[device-gfx1031]<2.14" + amds);
            COMPARE_TEXT(line("torch", {"AMD Radeon Graphics"}, platform), "torch[device-all]" + amds);
        }
        COMPARE_TEXT(line("torch", {"MI300X", "gfx90a:xnack-", "gfx942"}), "torch[device-gfx942,device-gfx90a]" + amds);
        COMPARE_TEXT(line("torch", {"gfx906"}), "torch --index-url https://download.pytorch.org/whl/rocm7.2");
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"RX 7900 XTX"}})), "whl/rocm7.2");
        QVERIFY(!contains(notes_of(advise("torch", {.gpus = {"RX 6700 XT"}})), "whl/rocm7.2"));
        VERIFY_CONTAINS(advise("torch", {.gpus = {"gfx1201"}}).summary.text, "ROCm build of torch");
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"AMD Radeon Graphics"}})), "--gpu gfx1151");
    }

    void an_intel_arc_gets_the_xpu_index() {
        for (const char* gpu : {"Intel(R) Arc(TM) A770 Graphics", "B580", "Arc 140V"}) {
            for (const Platform platform : {Platform::gnu_linux, Platform::windows}) {
                const Report report = advise("torch torchvision", {.gpus = {gpu}, .platform = platform});
                COMPARE_TEXT(install_line(report),
                             "torch torchvision --index-url https://download.pytorch.org/whl/xpu");
                VERIFY_CONTAINS(report.summary.text, "XPU build of torch");
            }
        }
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"Intel Graphics"}})), "is not known");
    }

    void a_card_that_every_index_leaves_out_is_sent_to_vulkan() {
        for (const char* gpu : {"RX 580", "gfx90c", "Radeon HD 7700", "Intel UHD 630", "Intel Iris Xe MAX"}) {
            const Report report = advise("torch", {.gpus = {gpu}});
            COMPARE_TEXT(install_line(report), "error python.no-build-fits/vendor");
            VERIFY_CONTAINS(report.summary.text, gpu);
            VERIFY_CONTAINS(first_advice(report), "Vulkan");
            QVERIFY(!contains(report.summary.text, "gfx11"));
        }
        VERIFY_CONTAINS(first_advice(advise("torch", {.gpus = {"gfx906"}, .platform = Platform::windows})),
                        "Use Linux");
        const Report pair = advise("torch", {.gpus = {"RX 7900 XTX", "RX 580"}});
        VERIFY_CONTAINS(pair.findings.at(0).title, "runs on RX 580 (gfx803) on");
        QVERIFY(is_unknown(advise("torch", {.gpus = {"gfx1310"}})));
    }

    void other_vendors_heed_the_rest_of_the_request() {
        COMPARE_TEXT(install_line(advise("torch", {.gpus = {"gfx1100"}, .pypi_only = true})),
                     "error python.no-build-fits/index");
        // The steps would remove the torch that is there, and then find no such release.
        for (const char* pin : {"torch==2.4.1", "torchvision<0.20"})
            QVERIFY2(is_unknown(advise(pin, {.gpus = {"gfx1100"}})), pin);
        VERIFY_CONTAINS(install_line(advise("torch==2.8.0", {.gpus = {"Arc A770"}})), "torch==2.8.0");
        for (const char* other : {"4090", "Arc A770"})
            COMPARE_TEXT(refusal({.kind = ReportKind::advise, .gpus = {"gfx1100", other}, .packages = {"torch"}}),
                         "error.several-vendors");
    }

    void answers_say_which_hardware_they_have_not_met() {
        const auto answer = [](const char* package, const char* gpu) {
            return join(words(run_gputriage({"advise", package, "--gpu", gpu, "--os", "linux"}).output), " ");
        };
        for (const char* package : {"torch", "jax", "vllm", "whisperx"}) {
            for (const char* gpu : {"gfx1100", "RX 580", "Arc B580"})
                VERIFY_CONTAINS(answer(package, gpu), "has met no AMD or Intel hardware");
            for (const char* gpu : {"GB10", "GH200", "Thor", "Orin"})
                VERIFY_CONTAINS(answer(package, gpu), "has met no Arm hardware");
        }
        QVERIFY(!contains(answer("torch", "H100"), "has met no"));
        const std::string fatbin = source_path("data/driver/cu13.0-sm_90.fatbin");
        VERIFY_CONTAINS(run_gputriage({"check", fatbin, "--gpu", "GH200"}).output, "has met no Arm hardware");
    }

    void an_orin_gets_the_route_of_each_jetpack_that_it_may_have() {
        const Report any = advise("torch torchvision", {.gpus = {"Jetson AGX Orin"}});
        QVERIFY(is_unknown(any));
        // The command would replace a torch that works on JetPack 6.
        VERIFY_CONTAINS(first_advice(any), "JetPack 6.1");
        for (const char* part : {"JetPack 7.2", "pip install torch==", "JetPack 6.1, 6.2", "jp6/cu126"})
            VERIFY_CONTAINS(fixes_in_words(any), part);
        const std::string old = fixes_in_words(advise("torch", {.gpus = {"Orin"}, .driver = "540.4"}));
        QVERIFY2(contains(old, "jp6/cu126") && !contains(old, "pip install"), old.c_str());
        QVERIFY(!contains(fixes_in_words(advise("torch", {.gpus = {"Orin"}, .driver = "595.58"})), "jp6"));
        QVERIFY(!contains(fixes_in_words(advise("jax", {.gpus = {"Orin"}})), "JetPack"));
    }

    void a_thor_learns_the_set_for_an_older_jetpack() {
        VERIFY_CONTAINS(notes_of(advise("torch", {.gpus = {"Thor"}})),
                        "CUDA is 13.0. The newest set that is built for that is torch 2.14.1");
        QVERIFY(!contains(notes_of(advise("torch==2.14.1", {.gpus = {"Thor"}})), "JetPack"));
        QVERIFY(!contains(notes_of(advise("torch", {.gpus = {"GB10"}})), "JetPack"));
    }

    void memory_that_nvml_does_not_count_is_not_taken() {
        // On a GB10 the file cache leaves CUDA little that is free, and NVML gives no figure.
        Facts facts;
        facts.machine.inspected = true;
        Device& gb10 = facts.devices.emplace_back(Device{.api = Api::cuda, .name = "NVIDIA GB10"});
        gb10.sm = 121;
        gb10.memory_bytes = std::int64_t{120} << 30;
        gb10.free_bytes = std::int64_t{1} << 30;
        gb10.kernel.outcome = Outcome::passed;
        QVERIFY(!contains(raised(judged(ReportKind::inspect, facts)), "memory"));
        gb10.state.used_bytes = gb10.memory_bytes - gb10.free_bytes;
        VERIFY_CONTAINS(raised(judged(ReportKind::inspect, facts)), "cuda.out-of-memory/taken");
    }

    void arm_machines_get_only_builds_that_are_known_for_arm() {
        for (const char* gpu : {"GB10", "GH200", "GB200", "GB300", "sm_121", "Jetson AGX Thor"}) {
            const Report torch = advise("torch torchvision", {.gpus = {gpu}, .python = "3.12"});
            QVERIFY2(torch.status == Status::ok && Version(torch.plan.packages.at(0).version) >= Version(2, 11), gpu);
            // Their Arm wheels are for the CPU, or there are none.
            for (const char* package : {"tensorflow", "ctranslate2", "paddle", "torch==2.8.0"})
                QVERIFY2(is_unknown(advise(package, {.gpus = {gpu}, .python = "3.12"})), package);
        }
        VERIFY_CONTAINS(commands_of(advise("torch", {.gpus = {"GH200"}, .driver = "550.54"}).plan.commands), "+cu126");
        QVERIFY(is_unknown(advise("tensorflow", {.gpus = {"H100"}, .cpu = Cpu::aarch64})));
        for (const char* package : {"torch", "jax", "cupy"})
            QVERIFY2(is_unknown(advise(package, {.gpus = {"Jetson Orin Nano"}})), package);
        QVERIFY(is_unknown(advise("torch", {.gpus = {"H100", "GH200"}})));
    }

    void a_list_is_judged_for_each_processor() {
        const Scratch scratch;
        const std::string list =
            scratch.write("requirements.txt",
                          "torch==2.4.1; platform_machine == 'x86_64'\ntorch==2.14.1; platform_machine == 'aarch64'\n");
        VERIFY_CONTAINS(check(list, {.gpus = {"GH200"}}).summary.text, "torch 2.14.1");
        VERIFY_CONTAINS(check(list, {.gpus = {"H100"}, .platform = Platform::gnu_linux}).summary.text, "torch 2.4.1");
        scratch.write("requirements.txt", "torch==2.4.1\n");
        QVERIFY(is_unknown(check(list, {.gpus = {"H100", "GH200"}})));
        QCOMPARE(check(list, {.gpus = {"GH200", "5090"}}).status, Status::error);
        QCOMPARE(check(list, {.gpus = {"gfx1100"}}).status, Status::unknown);
    }

    void a_log_from_arm_gets_a_build_for_arm() {
        const std::string failure = "\ntorch 2.6.0+cpu\nAssertionError: Torch not compiled with CUDA enabled";
        const auto fix_for = [&failure](const std::string& system, Request request) {
            request.kind = ReportKind::explain;
            request.pasted_text = system + failure;
            return first_fix(run(request));
        };
        VERIFY_CONTAINS(fix_for("Linux 6.8.0 x86_64, integrated graphics", {.gpus = {"H100"}}), "torch==2.6.0");
        VERIFY_CONTAINS(fix_for("Linux 6.8.0 aarch64", {.gpus = {"H100"}, .driver = "580.95"}), "torch==2.11.0");
        // Without its GPU, it may be a Jetson.
        QVERIFY(!contains(fix_for("Linux 6.8.0 aarch64", {}), "torch=="));
    }

    void an_old_glibc_gets_only_wheels_that_install() {
        const Report centos = advise("torch", {.gpus = {"A100"}, .glibc = "2.17", .python = "3.11"});
        COMPARE_TEXT(centos.plan.packages.at(0).version, "2.6.0");
        VERIFY_CONTAINS(notes_of(centos), "needs a newer glibc");
        const Report rhel = advise("vllm", {.gpus = {"4090"}, .driver = "570", .glibc = "2.28"});
        QVERIFY(Version(rhel.plan.packages.at(0).version) < Version(0, 12));
        VERIFY_CONTAINS(notes_of(advise("vllm", {.gpus = {"4090"}, .driver = "570"})), "It needs glibc 2.31");
        const Report pinned = advise("torch==2.8.0", {.gpus = {"A100"}, .glibc = "2.17"});
        COMPARE_TEXT(raised(pinned) + " " + value(pinned, "needed_glibc"), "error python.no-build-fits/glibc 2.28");
        VERIFY_CONTAINS(first_fix(pinned), "torch==2.6.0");
        COMPARE_TEXT(raised(advise("torch", {.gpus = {"5090"}, .glibc = "2.17", .python = "3.8"})),
                     "error python.no-build-fits/glibc");
    }

    void what_the_tables_leave_out_is_unknown() {
        QVERIFY(is_unknown(advise("tensorflow", {.gpus = {"T4"}, .python = "3.6"})));
        QVERIFY(is_unknown(advise("torch==1.4.0", {.gpus = {"T4"}})));
        QVERIFY(is_unknown(advise("torch==1.8.1+cu92", {.gpus = {"T4"}})));
    }

    void a_clash_of_versions_does_not_blame_the_gpu() {
        QVERIFY(!contains(advise("torch==2.8.0 torchvision==0.19.1", {.gpus = {"T4"}}).findings.at(0).title, "T4"));
        VERIFY_CONTAINS(advise("torch==2.4.1", {.gpus = {"5090"}}).findings.at(0).title, "5090");
    }

    void flash_attention_gets_a_torch_whose_headers_take_its_standard() {
        const Report report = advise("flash-attn", {.gpus = {"4090"}, .driver = "595", .python = "3.12"});
        COMPARE_TEXT(report.plan.packages.at(1).name + " " + report.plan.packages[1].version, "torch 2.13.0");
    }

    void a_listed_flash_attention_gives_way_to_torchs_own_before_ampere() {
        const Report report = check(Scratch().write("requirements.txt", "flash-attn==2.8.3\n"), {.gpus = {"V100"}});
        VERIFY_CONTAINS(report.findings.at(0).fixes.at(0).action.text, "sdpa");
    }

    void a_stub_on_pypi_does_not_count_as_being_there() {
        const std::string notes = notes_of(advise("tensorrt", {.gpus = {"4090"}}));
        QVERIFY2(contains(notes, "NVIDIA's own index") && !contains(notes, "is on PyPI"), notes.c_str());
        COMPARE_TEXT(raised(advise("tensorrt", {.gpus = {"4090"}, .pypi_only = true})),
                     "error python.no-build-fits/index");
        QCOMPARE(check(Scratch().write("requirements.txt", "tensorrt\n"), {.gpus = {"4090"}}).status, Status::ok);
    }

    void mistakes_get_the_nearest_names() {
        const Finished package = run_gputriage({"advise", "torchvison", "--gpu", "T4"});
        VERIFY_CONTAINS(package.output, "nearest are torchvision");
        QVERIFY(!contains(package.output, "pip install"));
        VERIFY_CONTAINS(run_gputriage({"advise", "torch", "--gpu", "RTX 4091"}).errors, "4090");
        QCOMPARE(run_gputriage({"advise", "jax", "--gpu", "T4", "--os", "windows"}).status, 1);
        QCOMPARE(advise("torch", {.gpus = {"T4"}, .python = "3.40"}).status, Status::unknown);
    }

    void lists_of_pins_are_judged_before_any_download() {
        const Scratch scratch;
        const auto judge = [&scratch](const char* name, const std::string& text, Request request) {
            request.platform = request.platform.value_or(Platform::gnu_linux);
            return raised(check(scratch.write(name, text), request));
        };
        const std::string old = "numpy\r\nTorch==2.4.1  # pinned\r\ntorchvision==0.19.1\r\n";
        COMPARE_TEXT(judge("requirements.txt", old, {.gpus = {"4090"}}), "");
        COMPARE_TEXT(judge("requirements.txt", old, {.gpus = {"5090"}}), "error cuda.no-kernel-image");
        COMPARE_TEXT(judge("requirements.txt", old, {.gpus = {"T4"}, .driver = "470.82"}), "error cuda.driver-too-old");
        COMPARE_TEXT(judge("requirements.txt", old, {.gpus = {"T4"}, .platform = Platform::windows}),
                     "warning python.cpu-only-build");
        COMPARE_TEXT(judge("dev-requirements.txt",
                           "--extra-index-url https://download.pytorch.org/whl/cu118\n-r requirements.txt\n",
                           {.gpus = {"T4"}, .driver = "470.82"}),
                     "");
        COMPARE_TEXT(judge("frozen", "torch==2.8.0\ntorchvision==0.19.1\n", {.gpus = {"T4"}}),
                     "error python.no-build-fits/release");
        COMPARE_TEXT(
            judge(
                "listed",
                "# Name Version Build Channel\npython 3.10.4 h1\npytorch 2.1.0 py3.10_cuda11.8_cudnn8.7.0_0 pytorch\n",
                {.gpus = {"5090"}}),
            "error cuda.no-kernel-image");
        QCOMPARE(
            check(scratch.write("requirements.txt", "torch==99.0\n"), {.gpus = {"T4"}, .platform = Platform::gnu_linux})
                .status,
            Status::unknown);
        QCOMPARE(check(scratch.write("requirements.txt", "requests\n"), {.gpus = {"T4"}}).status, Status::unknown);
    }

    void a_fix_makes_the_smallest_change_and_moves_the_companions() {
        Facts facts{.targets = {{"T4", 75, "470.82", "11.4"}},
                    .files = {{.name = "libcudart.so.12", .version = "12.1", .package = "torch"}},
                    .packages = {{.name = "torch", .version = "2.4.1", .python = "3.11", .built_cuda = "12.1"}},
                    .environments = {{.installed = {{"torch", {"2.4.1"}}, {"torchaudio", {"2.4.1"}}}}}};
        const Report report = judged(ReportKind::check, facts);
        const Fix* fix =
            find_first(report.findings.at(0).fixes, [](const Fix& each) { return !each.commands.empty(); });
        VERIFY_CONTAINS(commands_of(fix->commands), "install torch==2.4.1+cu118 torchaudio==2.4.1+cu118 --index-url");
    }
};

TRIAGE_TEST(PlannerTest)

}  // namespace triage::test

#include "planner_test.moc"
