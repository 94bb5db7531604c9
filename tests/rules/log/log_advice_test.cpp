#include "tests/support/harness.h"
#include "tests/support/python_environment.h"

namespace triage::test {

class LogAdviceTest : public QObject {
    Q_OBJECT

private slots:
    void the_first_fix_is_written_for_the_setting() {
        for (const auto& [text, command] : Values{
                 {"torch 2.6.0\nFile \"D:\\Comfy\\python_embeded\\Lib\\site-packages\\a.py\"\nModuleNotFoundError: No "
                  "module "
                  "named 'triton'",
                  "D:\\Comfy\\python_embeded\\python.exe -m pip install \"triton-windows~=3.2.0\""},
                 {"PyTorch version: 2.4.0+cu121\nRuntimeError: operator torchvision::nms does not exist",
                  "install torch==2.4.0 torchvision==0.19.0"},
                 {"torch 2.1.2+cu121\nAttributeError: module 'torch.library' has no attribute 'custom_op'",
                  "install torch==2.4."},
                 {"RTX 5090, torch 2.3.1\nCUDA error: no kernel image is available", "/whl/cu12"},
                 {"Windows 11\nAssertionError: Torch not compiled with CUDA enabled", "/whl/cu12"},
                 {"File \"/tmp/work/lib/python3.11/site-packages/a.py\"\nModuleNotFoundError: No module named 'yaml'",
                  "/tmp/work/bin/python -m pip install pyyaml"},
                 {"ImportError: libcusparse.so.11: cannot open shared object file", "install nvidia-cusparse-cu11"},
                 {"In Docker:\nRuntimeError: Failed to find C compiler.", "apt-get update && apt-get install"},
                 {"jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory",
                  "export XLA_PYTHON_CLIENT_PREALLOCATE=false"},
                 {"ImportError: tokenizers>=0.19,<0.20 is required for a normal functioning of this module",
                  "install \"tokenizers>=0.19,<0.20\""}})
            VERIFY_CONTAINS(first_fix(explain(text)), command);
    }

    void a_program_with_a_setting_of_its_own_is_told_that_setting() {
        for (const auto& [program, setting] :
             Values{{"ComfyUI", "--vram-headroom"}, {"ollama", "num_ctx"}, {"vllm", "--max-model-len"}})
            VERIFY_CONTAINS(explain(program + "\nCUDA error: out of memory").findings.at(0).fixes.at(0).action.text,
                            setting);
    }

    void the_error_that_ended_the_run_leads() {
        const std::string library = "ImportError: libcudnn.so.8: cannot open shared object file\n";
        const std::string memory = "RuntimeError: CUDA error: out of memory\n";
        const std::string traceback = "Traceback (most recent call last):\n";
        COMPARE_TEXT(explain(traceback + library + traceback + memory).findings.at(0).id, "cuda.out-of-memory");
        COMPARE_TEXT(explain(library + "me@lab:~$ python a.py\n" + memory).findings.at(0).id, "cuda.out-of-memory");
        COMPARE_TEXT(explain("WARNING: " + library + memory).findings.at(0).id, "cuda.out-of-memory");
        COMPARE_TEXT(explain(traceback + library + "During handling of the above exception\n" + traceback + memory)
                         .findings.at(0)
                         .id,
                     "loader.library-missing");
    }

    void an_unknown_wording_gets_its_familys_answer_as_a_suspicion() {
        const Finding finding = explain("Error: could not open NVENC for this stream").findings.at(0);
        COMPARE_TEXT(finding.id + " " + name_of(finding.confidence), "nvenc.error suspected");
        COMPARE_TEXT(explain("WARNING: could not open NVENC for this stream").findings.at(0).id, "log.unrecognised");
    }

    void a_bare_guess_is_not_the_first_thing_to_do() {
        const Finding guess = explain("Error: could not open NVENC for this stream").findings.at(0);
        COMPARE_TEXT(guess.fixes.at(0).action.key + " " + guess.fixes.at(1).action.key,
                     "fix.look-first nvenc.error/unknown.fix");
    }

    void a_variable_that_the_text_has_set_is_not_advised_again() {
        const std::string error = "Radeon RX 6700 XT (gfx1031)\nROCm error: no kernel image is available for execution";
        VERIFY_CONTAINS(first_fix(explain(error)), "HSA_OVERRIDE_GFX_VERSION=10.3.0");
        COMPARE_TEXT(
            explain("$ HSA_OVERRIDE_GFX_VERSION=10.3.0 ./serve\n" + error).findings.at(0).fixes.at(0).action.key,
            "fix.look-first");
    }

    void a_question_is_the_persons_and_no_error() {
        for (const char* text : {"Not enough GPU memory? It stops at once", "CUDA out of memory？"})
            COMPARE_TEXT(raised(explain(text)), "");
    }

    void a_crash_or_an_odd_cuda_error_stays_unknown_but_gets_its_usual_cures() {
        for (const auto& [text, reason] :
             Values{{"Floating point exception (core dumped)", "crash"},
                    {"launch: CUDA_ERROR_INVALID_PC\nSegmentation fault", "cuda"},
                    {"It fails since I updated the driver.\nSegmentation fault", "new-driver"}}) {
            const Finding finding = explain(text).findings.at(0);
            COMPARE_TEXT(finding.id + "/" + finding.values.at("reason"), "log.unrecognised/" + reason);
            QVERIFY(finding.undecided);
        }
        VERIFY_CONTAINS(first_fix(explain("NVIDIA H20\nFloating point exception (core dumped)")), "nvidia-cublas-cu12");
    }

    void the_user_of_a_ready_made_program_is_sent_to_another_build_first() {
        const std::string error =
            "ollama, GTX 1080\nCUDA error: no kernel image is available for execution on the device\n";
        COMPARE_TEXT(explain(error).findings.at(0).fixes.at(0).action.key, "fix.other-release");
        COMPARE_TEXT(explain(error + "nvcc 12.4").findings.at(0).fixes.at(0).action.key, "fix.rebuild");
    }

    void a_feature_that_a_program_does_without_is_no_fault() {
        const std::string words = "The fused kernel is not available on this GPU";
        COMPARE_TEXT(explain("ValueError: " + words).findings.at(0).id, "cuda.feature-missing");
        for (const std::string& text : {"INFO " + words, "WARNING: " + words, std::string("error rate 0.03"),
                                        std::string("Found 0 devices on the USB bus")})
            COMPARE_TEXT(explain(text + std::string("\nDone.")).findings.at(0).id, "log.no-gpu-fault");
    }

    void words_of_a_fault_in_a_healthy_run_raise_no_error() {
        for (const char* text :
             {"UserWarning: CUDA_PATH is not set, using the bundled libraries", "INFO no NaN detected in output",
              "Clang version: Could not collect", "WARNING: No vulkan device, using CUDA"})
            COMPARE_TEXT(explain(text + std::string("\nDone.")).findings.at(0).id, "log.no-gpu-fault");
    }

    void a_name_from_the_log_reaches_no_command_unless_the_tables_know_it() {
        QVERIFY(!contains(first_fix(explain("ModuleNotFoundError: No module named 'torhc'")), "torhc"));
    }
};

TRIAGE_TEST(LogAdviceTest)

}  // namespace triage::test

#include "log_advice_test.moc"
