// Advice that rests on another project's source: its options, its releases and what its installer can find.

#include "tests/support/harness.h"
#include "tests/support/python_environment.h"

namespace triage::test {

class SourcedAdviceTest : public QObject {
    Q_OBJECT

    /// The sentence and the commands of the first fix.
    static std::string advice(const std::string& log) {
        const Report report = explain(log);
        return report.findings.at(0).fixes.at(0).action.text + "\n" + first_fix(report);
    }
    static std::string commands(const std::string& log) { return first_fix(explain(log)); }
    static bool has_error(const std::string& log) {
        return any_of(explain(log).findings, [](const Finding& each) { return each.severity == Severity::error; });
    }

private slots:
    void an_option_is_one_that_the_logged_release_honours() {
        const std::string memory = "\nRuntimeError: CUDA error: out of memory";
        for (const auto& [log, right, wrong] : std::vector<std::array<std::string, 3>>{
                 {"ComfyUI version: 0.3.64" + memory, "--lowvram", "--vram-headroom"},
                 {"ComfyUI version: 0.20.1" + memory, "tiled VAE", "--"},
                 {"ComfyUI version: 0.25.0" + memory, "--vram-headroom 1", "--lowvram"},
                 {"ComfyUI" + memory, "--vram-headroom 1", "--lowvram"},
                 {"sglang==0.5.13" + memory, "--disable-cuda-graph", "--disable-decode"},
                 {"sglang==1.0.1" + memory, "--disable-decode-cuda-graph", "--disable-cuda-graph"},
                 {"python -m sglang.launch_server" + memory, "--disable-prefill-cuda-graph", "--disable-cuda-graph"},
                 {"File \"D:\\stable-diffusion-webui\\a.py\"" + memory, "--medvram", "GPU Weights"},
                 {"File \"D:\\stable-diffusion-webui-forge\\a.py\"" + memory, "GPU Weights", "--medvram"},
                 {"Version: f2.0.1v1.10.1\nRuntimeError: \"addmm_impl_cpu_\" not implemented for 'Half'",
                  "--always-cpu --all-in-fp32", "--no-half"},
                 {"Windows 11\nollama version is 0.12.11\nError: amdgpu is not supported", "OLLAMA_VULKAN", "0.30"},
                 {"Windows 11\nollama version is 0.32.0\nError: dropping ROCm device", "Vulkan", "OLLAMA_VULKAN"}}) {
            VERIFY_CONTAINS(advice(log), right);
            QVERIFY2(!contains(advice(log), wrong), advice(log).c_str());
        }
    }

    void a_gpu_that_ollama_drops_is_a_fault_unless_another_backend_takes_it() {
        const std::string start = "time=2026-08-21T10:00:00.000Z level=";
        const std::string chosen = "\n" + start + "INFO source=types.go:42 msg=\"inference compute\" id=0 library=";
        for (const auto& [line, right] :
             Values{{"WARN msg=\"dropping ROCm device — no rocblas support for gfx target\" device=ROCm0 "
                     "gfx_target=gfx1031 "
                     "supported=\"map[gfx1030:true]\"",
                     "HSA_OVERRIDE_GFX_VERSION=10.3.0"},
                    {"WARN msg=\"AMD driver is too old. Update your AMD driver to enable GPU inference.\"",
                     "AMD's current driver"},
                    {"INFO msg=\"skipping CUDA device — compute capability not in compiled architectures\" cc=370",
                     "Vulkan backend"}}) {
            VERIFY_CONTAINS(advice(start + line), right);
            VERIFY_CONTAINS(advice(start + line + chosen + "cpu"), right);
            QVERIFY2(!has_error(start + line + chosen + "CUDA"), line.c_str());
        }
        VERIFY_CONTAINS(
            advice(start + "WARN msg=\"NVIDIA driver too old\" driver=535 required_driver=\"570 or newer\""),
            "driver to 570 or later");
    }

    void triton_for_windows_is_the_one_of_the_logged_torch() {
        for (const std::string error : {"RuntimeError: Cannot find a working triton installation.",
                                        "ModuleNotFoundError: No module named 'triton'"}) {
            const std::string log = "File \"C:\\app\\a.py\", line 1\n" + error;
            for (const auto& [torch, triton] :
                 Values{{"2.5.1", "3.1"}, {"2.6.0", "3.2"}, {"2.10.0", "3.6"}, {"2.11.0", "3.6"}, {"2.14.1", "3.8"}})
                VERIFY_CONTAINS(commands("PyTorch version: " + torch + "\n" + log), "triton-windows~=" + triton + ".0");
            COMPARE_TEXT(commands(log), "");
            COMPARE_TEXT(commands("PyTorch version: 2.16.0\n" + log), "");
            VERIFY_CONTAINS(advice(log), "3.2 for 2.6");
        }
    }

    void mmcv_is_built_by_pip_where_it_can_be() {
        for (const auto& [log, package] :
             Values{{"ModuleNotFoundError: No module named 'mmcv'", "mmcv"},
                    {"ModuleNotFoundError: No module named 'mmcv._ext'", "mmcv"},
                    {"ImportError: /env/site-packages/mmcv/_ext.cpython-38-x86_64-linux-gnu.so: undefined symbol: "
                     "_ZN2at4_ops5zeros4callEN3c108ArrayRefIlEE",
                     "mmcv"},
                    {"AssertionError: Please install mmcv>=2.0.0rc4, <2.2.0.", "mmcv>=2.0.0rc4,<2.2.0"},
                    {"AssertionError: Please install mmcv>=1.3.17, <=1.8.0.", "mmcv-full>=1.3.17,<1.8.0"}}) {
            const std::string lines = commands(log);
            // Its setup.py imports pkg_resources, which newer releases of setuptools lack.
            VERIFY_CONTAINS(lines, "setuptools<81");
            VERIFY_CONTAINS(after(lines, "--no-build-isolation"), package);
            QVERIFY(!contains(advice(log), "mim"));
            COMPARE_TEXT(commands("PyTorch version: 2.14.0\n" + log), "");
        }
    }

    void conda_is_asked_only_for_a_toolkit_that_it_has() {
        const std::string conda = "File \"/home/a/miniconda3/envs/b/lib/python3.10/site-packages/torch/a.py\"\n";
        const std::string mismatch = conda +
                                     "RuntimeError: The detected CUDA version (13.0) mismatches the version that was "
                                     "used to compile PyTorch ";
        const std::string missing = conda + "OSError: CUDA_HOME environment variable is not set.\ntorch==";
        VERIFY_CONTAINS(commands(mismatch + "(12.4)."), "cuda-toolkit=12.4");
        VERIFY_CONTAINS(commands(missing + "2.4.0+cu121"), "cuda-toolkit=");
        for (const std::string& log : {mismatch + "(11.8).", missing + "2.0.1+cu118"}) {
            VERIFY_CONTAINS(commands(log), "/usr/local/cuda-11.8");
            QVERIFY(!contains(commands(log), "conda"));
        }
    }

    void libuv_is_not_turned_off_for_a_launcher_that_ignores_it() {
        const std::string error = "RuntimeError: use_libuv was requested but PyTorch was build without libuv support";
        const std::string launched = "File \"C:\\env\\Scripts\\torchrun.exe\\__main__.py\", line 7\n" + error;
        VERIFY_CONTAINS(commands(error), "USE_LIBUV");
        QVERIFY(!contains(commands(error), "WORLD_SIZE"));
        VERIFY_CONTAINS(advice(launched), "python in place of the launcher");
        VERIFY_CONTAINS(commands(launched), "WORLD_SIZE");
    }

    void the_newer_warnings_of_torch_get_a_build_for_the_gpu() {
        VERIFY_CONTAINS(commands("UserWarning: Found GPU0 NVIDIA GeForce GTX 1080 which is of compute capability (CC) "
                                 "6.1.\nYour installed torch==2.14.1 does not include kernels for this GPU."),
                        "/whl/cu126");
        QVERIFY(has_error("UserWarning: No published PyTorch CUDA builds for release 2.16.0 support this GPU."));
    }

    void the_container_toolkit_comes_from_nvidias_repository_and_its_service_writes_cdi() {
        const std::string install = commands("docker: failed to discover GPU vendor from CDI: no known GPU vendor");
        VERIFY_CONTAINS(before(install, "apt-get update"), "sources.list.d/nvidia-container-toolkit.list");
        VERIFY_CONTAINS(after(install, "apt-get update"), "install -y nvidia-container-toolkit");
        VERIFY_CONTAINS(commands("Error: failed to stat CDI host device \"/dev/nvidia-uvm\""),
                        "systemctl restart nvidia-cdi-refresh.service");
    }
};

TRIAGE_TEST(SourcedAdviceTest)

}  // namespace triage::test

#include "sourced_advice_test.moc"
