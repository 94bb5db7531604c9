#pragma once

#include "core/base/version.h"
#include "core/model/report.h"
#include "core/rules/gpu_code/image_choice.h"

namespace triage {

/// How one library's modules fare on one GPU.
struct Judgement {
    Result result = Result::no_gpu_code;
    std::string doubt;                 ///< Why the result is unknown: hidden, unreadable, tegra or new-gpu.
    Choice refusal;                    ///< The first one that counts.
    std::vector<std::size_t> failing;  ///< Indices of groups.
    int failing_modules = 0;
    int modules = 0;
    int jit_modules = 0;
    Version oldest_driver;      ///< For the images that it would use.
    std::vector<Image> images;  ///< Of the modules that count.
    bool measured = false;
    bool driver_disagrees = false;
};

Judgement judge_library(const GpuLibrary& library, const Target& target, JitSetting jit);

/// Fills in the verdicts of a report's libraries, files and packages, and each library's generations.
void give_verdicts(Report& report);

/// The GPU libraries that a file loads, its own first if it has one.
class GpuLibraryIndex {
public:
    explicit GpuLibraryIndex(const Report& report);

    const GpuLibrary* at(const std::string& path) const;
    std::vector<const GpuLibrary*> loaded_by(const FileReport& file) const;

private:
    std::map<std::string, const GpuLibrary*> by_path_;
};

}  // namespace triage
