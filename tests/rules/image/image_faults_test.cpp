#include "core/rules/image/start_conditions.h"
#include "tests/support/image_builder.h"
#include "tests/support/python_environment.h"

namespace triage::test {

class ImageFaultsTest : public QObject {
    Q_OBJECT

    /// As NVIDIA's images spell it: the release, or else any of some brands on any of some branches.
    static std::string condition(const std::string& cuda, const std::vector<int>& branches, const std::string& brands) {
        std::string text = "cuda>=" + cuda;
        for (const int branch : branches) {
            for (const std::string& brand : words(brands))
                text +=
                    " brand=" + brand + ",driver>=" + std::to_string(branch) + ",driver<" + std::to_string(branch + 1);
        }
        return text;
    }

    const std::string cuda_12_6 = condition(
        "12.6", {470, 535, 550}, "unknown grid tesla nvidia quadro quadrortx nvidiartx vapps vpc vcs vws cloudgaming");
    Scratch scratch_;

    static Request on(const std::string& gpu, const std::string& driver, const Values& variables = {}) {
        return {.gpus = {gpu}, .driver = driver, .environment = variables};
    }

    /// A layer of what a script leaves in "$r". Its programs need no C library.
    std::string layer(const std::string& script) const {
        scratch_.build(
            "rm -rf r; r=r; mkdir -p r/usr/lib/x86_64-linux-gnu r/usr/bin r/usr/local/cuda/compat r/opt r/etc\n"
            "app() { o=$1; c=$2; shift 2; exe $o \"int _start(){$c;}\" -nostdlib -Wl,--no-dynamic-linker \"$@\"; }\n"
            "so() { lib $1 \"$3\" -nostdlib -Wl,-soname,$2; }\n" +
            script + "\ntar -cf layer.tar -C r .");
        return read_file(scratch_.path("layer.tar"));
    }

    std::string compat_layer(const std::string& version, const std::string& note = {}) const {
        scratch_.write("note",
                       note.empty() ? "" : std::string(12, '\0') + "NVIDIA Corporation" + std::string(2, '\0') + note);
        return layer("f=r/usr/local/cuda/compat/libcuda.so." + version +
                     "; so $f libcuda.so.1 'int cuInit(){}'; ln -s ${f##*/} ${f%/*}/libcuda.so.1\n"
                     "if [ -s note ]; then objcopy --add-section .note.cuda.fwd_compatibility=note $f; fi");
    }

    /// Builds the first fix's lines on top: a RUN works on a copy of the last layer, with its paths moved there.
    MadeUpImage mended(MadeUpImage image, const Report& report) const {
        scratch_.write("layer.tar", image.layers.back());
        std::string script = "rm -rf r; mkdir r; tar -xf layer.tar -C r\n";
        for (const std::string& line : words(first_fix(report), "\n")) {
            if (line.starts_with("RUN "))
                script += replace_all(line.substr(3), " /", " r/") + "\n";
            if (line.starts_with("ENV "))
                image.variables.push_back(scratch_.shell("unset LD_LIBRARY_PATH; printf %s " + line.substr(4)).output);
        }
        scratch_.build(script + "tar -cf layer.tar -C r .");
        image.layers.back() = read_file(scratch_.path("layer.tar"));
        return image;
    }

    void verify_fault(const MadeUpImage& image, const Request& target, const std::string& expected) const {
        const Report report = image.checked(scratch_, target);
        COMPARE_TEXT(raised(report), expected);
        QCOMPARE(report.findings.at(0).fixes.at(0).commands.at(0).shell, Shell::dockerfile);
        COMPARE_TEXT(raised(mended(image, report).checked(scratch_, target)), "");
    }

private slots:
    void init() { SKIP_WITHOUT("gcc") }

    void conditions_of_real_images_are_evaluated_as_the_toolkit_does() {
        const std::string cuda_10 = "cuda>=10.0 brand=tesla,driver>=384,driver<385 brand=tesla,driver>=410,driver<411";
        const std::string cuda_12 =
            condition("12.0", {470}, "tesla unknown nvidia nvidiartx geforce geforcertx quadro titan");
        const auto truth = [](const std::string& text, const char* cuda, const char* driver, const char* brand) {
            return evaluate_condition(text, {Version(cuda), Version(driver), {8, 9}, brand});
        };
        QCOMPARE(truth(cuda_12_6, "12.6", "560.35", "GeForce"), Truth::holds);
        QCOMPARE(truth(cuda_12_6, "12.10", "590", "GeForce"), Truth::holds);
        QCOMPARE(truth(cuda_12_6, "12.4", "550.54.15", "GeForce"), Truth::fails);
        QCOMPARE(truth(cuda_12_6, "12.4", "550.54.15", "Tesla"), Truth::holds);
        QCOMPARE(truth(cuda_12_6, "12.5", "555.42", "Tesla"), Truth::fails);
        QCOMPARE(truth(cuda_12, "11.4", "470.57", "GeForce"), Truth::holds);
        QCOMPARE(truth(cuda_10, "9.0", "384.183", "Tesla"), Truth::holds);
        QCOMPARE(truth(cuda_10, "9.2", "396.26", "Tesla"), Truth::fails);
        QCOMPARE(truth("arch>8.9 brand!=tesla,arch=8.9,driver<=535", "12.2", "535", "Quadro"), Truth::holds);
        for (const char* text : {"cuda", "cuda>=", "cuda=>12", "gpu=a100", "brand>tesla", "cuda>=twelve"})
            QCOMPARE(truth(text, "12.2", "535", "Tesla"), Truth::malformed);
    }

    void an_unmet_condition_depends_on_driver_and_brand() {
        MadeUpImage image{
            {tar_of({{"etc/os-release", "ID=ubuntu\nVERSION_ID=\"22.04\"\n"}})},
            {"NVIDIA_REQUIRE_CUDA=" + cuda_12_6, "NV_CUDA_CUDART_VERSION=12.6.77-1", "NV_CUDA_LIB_VERSION=12.6.3-1"}};
        const Report report = image.checked(scratch_, on("RTX 4090", "550.54"));
        // Under CDI nothing tests the condition, and its runtime starts on any driver of its major release.
        COMPARE_TEXT(raised(report), "warning cuda.driver-too-old/image");
        VERIFY_CONTAINS(report.findings[0].cause, "Docker before 29.2");
        COMPARE_TEXT(raised(image.checked(scratch_, on("RTX 3090", "470.57"))), "error cuda.driver-too-old/image");
        COMPARE_TEXT(report.findings[0].fixes.at(1).commands.at(0).text, "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04");
        COMPARE_TEXT(report.findings[0].fixes.at(2).commands.at(0).text,
                     "docker run --gpus all -e NVIDIA_DISABLE_REQUIRE=1 app:1");
        for (const Request& target : {on("A100", "550.54"), on("RTX 4090", value(report, "needed_driver")),
                                      on("RTX 4090", "550.54", report.findings[0].fixes[2].environment)})
            COMPARE_TEXT(raised(image.checked(scratch_, target)), "");
        COMPARE_TEXT(raised(image.checked(scratch_, on("8.9", "550.54"))), "warning cuda.driver-too-old/image");
        QCOMPARE(Version(value(image.checked(scratch_, on("RTX 4090", "")), "needed_driver")).first(), 560);
        for (const auto& [variable, expected] :
             Values{{"CUDA_VERSION=12.6.3", "warning cuda.driver-too-old/image"},
                    {"CUDA_VERSION=13.0.1", "error cuda.driver-too-old/image"},
                    {"NVIDIA_REQUIRE_JETPACK=csv-mounts=all", ""},
                    {"NVIDIA_REQUIRE_ARCH=arch>=9.0", "warning image.condition-unmet"},
                    {"NVIDIA_REQUIRE_CUDA=12.6", "warning image.condition-unmet/malformed"}}) {
            image.variables = {variable};
            const Report other = image.checked(scratch_, on("RTX 4090", "550.54"));
            COMPARE_TEXT(raised(other), expected);
            QVERIFY(!contains(render(other, Format::json, {}), "FROM nvidia"));
        }
    }

    void a_compat_folder_needs_the_right_gpu_and_driver() {
        MadeUpImage image{{compat_layer("560.35.05")}};
        verify_fault(image, on("RTX 3090", "535.54"), "error cuda.driver-mismatch/image-compat-gpu");
        COMPARE_TEXT(raised(image.checked(scratch_, on("RTX A6000", "535.54"))),
                     "warning cuda.driver-mismatch/image-compat-gpu");
        COMPARE_TEXT(raised(image.checked(scratch_, on("RTX 3090", "570.86"))), "");
        const Report allowed = image.checked(scratch_, on("A100", "470.57"));
        COMPARE_TEXT(allowed.findings.at(0).id + " " + allowed.targets[0].cuda, "image.forward-compatibility 12.6");
        image.variables = {"LD_LIBRARY_PATH=/usr/local/cuda/compat"};
        verify_fault(image, on("A100", "570.86"), "error cuda.driver-mismatch/image-compat-driver");
        image = {{compat_layer("575.57.08", R"({"Format": 1, "CUDA Version": "12.9", "Driver": [535, 550]})")}};
        COMPARE_TEXT(raised(image.checked(scratch_, on("RTX 3090", "550.54"))),
                     "error cuda.driver-mismatch/image-compat-gpu");
        COMPARE_TEXT(raised(image.checked(scratch_, on("RTX 3090", "555.42"))), "");
    }

    void a_driver_library_in_the_image_is_named_with_its_layer() {
        const MadeUpImage image{{tar_of({{"etc/a", ""}}),
                                 layer("cd r/usr/lib/*-gnu; so libcuda.so.570.86.10 libcuda.so.1 'int cuInit(){}'\n"
                                       "ln -s libcuda.so.570.86.10 libcuda.so.1; cd - >/dev/null")}};
        verify_fault(image, on("A100", "535.54"), "error cuda.driver-mismatch/image-driver");
        const Report report = image.checked(scratch_, on("A100", "580.65"));
        COMPARE_TEXT(raised(report), "warning cuda.driver-mismatch/image-driver");
        COMPARE_TEXT(value(report, "layer") + " " + value(report, "step"), "2 RUN make step2");
        QVERIFY(!contains(render(report, Format::json, {}), "hunter2"));
    }

    void only_the_drivers_own_files_are_removed() {
        for (const std::string folder : {"/opt/compatible-app", "/opt/compat", "/usr/local"}) {
            const std::string place = folder == "/usr/local"
                                          ? "rm -r r/usr/local; mkdir -p r/srv/compat; ln -s ../srv/compat r/usr/local"
                                          : "mkdir r" + folder;
            MadeUpImage image{{layer(place + "; cd r" + folder + R"sh(
                v=525.60.13; so libcuda.so.$v libcuda.so.1 'int cuInit(){}'; ln -s libcuda.so.$v libcuda.so.1
                so libnvidia-nvvm.so.$v libnvidia-nvvm.so.4 ''; ln -s libnvidia-nvvm.so.$v libnvidia-nvvm.so.4
                so libmine.so.$v libmine.so.1 ''; echo 'print(1)' >main.py; cd - >/dev/null)sh")}};
            image.variables = {"LD_LIBRARY_PATH=" + folder};
            const Report report = image.checked(scratch_, on("H100", "580.65"));
            VERIFY_CONTAINS(raised(report), "error cuda.driver-mismatch");
            COMPARE_TEXT(raised(mended(image, report).checked(scratch_, on("H100", "580.65"))), "");
            COMPARE_TEXT(scratch_.shell("ls r" + folder + "/").output, "libmine.so.525.60.13\nmain.py\n");
        }
    }

    void too_many_layers_are_called_layers() {
        MadeUpImage image;
        for (int i = 0; i <= 400; ++i)
            image.layers.push_back(tar_of({{"etc/" + std::to_string(i), ""}}));
        try {
            image.checked(scratch_);
            QFAIL("401 layers were read");
        } catch (const Failure& failure) {
            VERIFY_CONTAINS(failure.what(), "layers");
        }
    }

    void a_stub_counts_only_where_the_loader_meets_it() {
        MadeUpImage image{
            {layer("mkdir r/opt/stubs; so r/opt/stubs/libcuda.so libcuda.so.1 'int cuInit(){return 34;}'\n"
                   "ln -s libcuda.so r/opt/stubs/libcuda.so.1; app r/usr/bin/app 'cuInit()' r/opt/stubs/libcuda.so")}};
        COMPARE_TEXT(raised(image.checked(scratch_)), "");
        image.variables = {"LD_LIBRARY_PATH=/opt/stubs"};
        image.user = "app";
        verify_fault(image, on("A100", "580.65"), "error cuda.no-driver/stub");
        COMPARE_TEXT(std::string(trim(first_fix(image.checked(scratch_)))),
                     "USER root\nRUN rm -f /opt/stubs/libcuda.so.1\nUSER app");
    }

    void a_program_gets_only_the_capabilities_asked_for() {
        MadeUpImage image{{layer("so enc.so libnvidia-encode.so.1 'int e(){}'; app r/usr/bin/app 'e()' enc.so")}};
        verify_fault(image, on("L4", "580.65"), "warning cuda.no-driver/image-capability");
        for (const char* variable : {"NVIDIA_DRIVER_CAPABILITIES=all", "CUDA_VERSION=12.2"}) {
            image.variables = {variable};
            COMPARE_TEXT(raised(image.checked(scratch_)), "");
        }
    }

    void opencl_needs_its_registration() {
        const std::string loader = "f=r/usr/lib/libOpenCL.so.1; so $f libOpenCL.so.1 'int c(){}'\n";
        verify_fault({{layer(loader + "app r/usr/bin/app 'c()' $f")}}, on("L4", "580.65"),
                     "warning opencl.driver-not-registered/image");
        COMPARE_TEXT(raised(MadeUpImage{{layer(loader)}}.checked(scratch_)), "");
    }

    void the_processor_must_be_the_hosts() {
        const MadeUpImage image{.layers = {tar_of({{"etc/a", ""}})}, .cpu = "arm64"};
        COMPARE_TEXT(raised(image.checked(scratch_)), "error loader.wrong-architecture/image");
        COMPARE_TEXT(raised(image.checked(scratch_, on("GH200", "580.65"))), "");
        COMPARE_TEXT(raised(image.checked(scratch_, {.gpus = {"L4"}, .cpu = Cpu::aarch64})), "");
        COMPARE_TEXT(raised(image.checked(scratch_, {.cpu = Cpu::aarch64})), "");
    }

    void the_entry_point_must_be_there_and_start() {
        MadeUpImage image{.layers = {layer("app r/usr/bin/sh 0; printf '#!/usr/bin/env sh\\r\\n' >r/opt/crlf; echo "
                                           "'#!/bin/zsh' >r/opt/zsh; cp r/usr/bin/sh r/usr/bin/env")}};
        for (const auto& [program, expected] : Values{{"sh", ""},
                                                      {"serve", "error image.program-missing"},
                                                      {"/opt/zsh", "error image.program-missing/interpreter"}}) {
            image.entry_point = {program};
            COMPARE_TEXT(raised(image.checked(scratch_)), expected);
        }
        image.entry_point = {"/opt/crlf"};
        verify_fault(image, on("L4", "580.65"), "error image.program-missing/line-ends");
    }

    void a_tool_of_the_distribution_counts_only_if_it_is_started() {
        MadeUpImage image{
            {layer("mkdir -p r/var/lib/dpkg r/opt/x; so r/opt/x/libx.so.1.2 libx.so.1 'int x(){}'; app r/usr/bin/tool "
                   "'x()' r/opt/x/libx.so.1.2")}};
        COMPARE_TEXT(raised(image.checked(scratch_)), "");
        image.entry_point = {"tool"};
        COMPARE_TEXT(raised(image.checked(scratch_)), "error loader.library-missing");
        // The loader's cache is made anew at the start, with the links that it implies.
        image.layers.push_back(
            tar_of({{"etc/ld.so.conf", "include ld.so.conf.d/*.conf"}, {"etc/ld.so.conf.d/x.conf", "/opt/x # ours"}}));
        COMPARE_TEXT(raised(image.checked(scratch_)), "");
    }

    void a_fleet_gets_one_row_for_each_gpu() {
        const MadeUpImage image{{tar_of({{"etc/a", ""}})}, {"NVIDIA_REQUIRE_CUDA=" + cuda_12_6}};
        const Report report = image.checked(scratch_, {.gpus = {"A100", "RTX 4090"}, .driver = "550.54"});
        QVERIFY(report.fleet.at(0).status <= Status::info && report.fleet.at(1).status == Status::warning);
        COMPARE_TEXT(report.fleet[1].finding, "cuda.driver-too-old");
        VERIFY_CONTAINS(render(report, Format::markdown, {}), "| Driver | Result | Why |");
    }
};

TRIAGE_TEST(ImageFaultsTest)

}  // namespace triage::test

#include "image_faults_test.moc"
