#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/symptom.h"

namespace triage {

/// A fact with its origin. One that is not known is not thereby false.
template <class Value>
struct Known {
    std::optional<Value> value;
    Sighting seen;

    /// A probe saw it; a log merely mentions it.
    bool measured() const { return value && seen.source == Source::probe; }
};

/// Where the program runs.
struct System {
    Platform platform = Platform::unknown;
    std::vector<Target> targets;  ///< Never empty: what is not known of the GPU or driver is left blank.
    Known<bool> container;
    Known<bool> wsl;
    Known<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES, if it is set.
    std::string setting;                 ///< As a log tells it: "colab", "wsl", "container" or "conda".
    bool probed = false;                 ///< Facts::machine holds what this system's driver said.
    bool may_be_windows = false;         ///< A log shows no system, and is taken for Linux.
    bool tells_of_other_maker = false;   ///< A log names a Mac or an AMD card.
    bool runtime_sees_no_driver = false;
    Version toolkit;
};

/// What is known of a program whose files are not at hand.
struct Program {
    Version cuda;                   ///< The release that it was built with.
    bool cuda_is_stated = false;    ///< By the build itself, not inferred from the toolkit or from prose.
    Package package;                ///< Its framework; the name is empty if none shows.
    PythonEnvironment environment;  ///< Its program is empty unless a traceback shows it.
    std::vector<Image> images;      ///< The GPU code of that framework.
    std::string application;        ///< One that has settings of its own for common faults, by the name of its record.
    std::string application_version;
    bool python = false;
    bool has_extension = false;  ///< A compiled add-on, which has GPU code of its own.
    bool opencl = false;
    bool rocm = false;  ///< Its builds are AMD's, which no CUDA build may replace.
    std::string cudnn;
    std::string cudnn_cuda;  ///< The CUDA release that its cuDNN is for.
    bool fused_convolution = false;
    std::string activation;
    bool batch_norm = false;
    std::vector<int> build_architectures;
};

/// All that the rules may look at. It points into its facts, and must not outlive them.
struct Case {
    const Facts& facts;
    System system;
    Program program;
    std::vector<Symptom> symptoms;
    std::vector<int> gpu_lines;      ///< Of a log, where it names the GPU,
    std::vector<int> version_lines;  ///< and where it gives versions.

    /// The GPU that a failure is taken to be about, where a rule does not judge each.
    const Target& target() const { return system.targets.front(); }

    template <class What>
    std::vector<std::pair<const Symptom&, const What&>> symptoms_of() const {
        std::vector<std::pair<const Symptom&, const What&>> found;
        for (const Symptom& symptom : symptoms) {
            if (const What* what = std::get_if<What>(&symptom.what))
                found.emplace_back(symptom, *what);
        }
        return found;
    }
};

}  // namespace triage
