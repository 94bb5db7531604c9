#include "core/knowledge/cuda_releases.h"

#include <map>

#include "core/base/containers.h"
#include "core/base/embedded.h"

namespace triage {
namespace {

struct Release {
    Version cuda;
    Version linux_driver;
    Version windows_driver;
    int ptx = 0;
    Version linux_floor;
    Version windows_floor;
};

const std::vector<Release>& releases() {
    static const auto table = [] {
        std::vector<Release> rows;
        for (const Strings& row : embedded_table("toolkits", 6)) {
            rows.push_back({Version(row[0]), Version(row[1]), Version(row[2]), to_int(row[3]),
                            Version(row[4].empty() ? row[1] : row[4]), Version(row[5].empty() ? row[2] : row[5])});
        }
        return rows;
    }();
    return table;
}

const Release* release(const Version& cuda) {
    return find_first(releases(), [&](const Release& row) { return cuda && row.cuda == cuda.release(); });
}

}  // namespace

const std::vector<Architecture>& architectures() {
    static const auto table = [] {
        std::vector<Architecture> rows;
        for (const Strings& row : embedded_table("architectures", 9)) {
            rows.push_back({to_int(row[0]), row[1], Version(row[2]), Version(row[3]), to_int(row[4]),
                            std::int64_t{1024} * to_int(row[5]), row[7] == "grid", row[7] == "tegra", to_int(row[6]),
                            row[8]});
        }
        return rows;
    }();
    return table;
}

const Architecture* architecture(int sm) {
    return find_first(architectures(), [sm](const Architecture& row) { return row.sm == sm; });
}

int newest_architecture_of(const Version& toolkit) {
    int newest = 0;
    for (const Architecture& row : architectures())
        newest = row.built_by(toolkit) ? row.sm : newest;
    return newest;
}

Version cuda_of_driver(const Version& driver) {
    Version cuda;
    // Branches are five numbers apart; one beyond the table's last supports a release that we do not know.
    if (driver.first() >= releases().back().linux_driver.first() + 5)
        return cuda;
    for (const Release& row : releases())
        cuda = row.linux_driver.first() <= driver.first() ? row.cuda : cuda;
    return cuda;
}

Version driver_of_cuda(const Version& cuda, Platform platform) {
    const Release* row = release(cuda);
    if (row == nullptr)
        return {};
    return platform == Platform::windows ? row->windows_driver : row->linux_driver;
}

Version oldest_driver_for_runtime(const Version& cuda, Platform platform) {
    // From CUDA 11 on, an unlisted minor release has its major's floor.
    const Release* row = release(cuda);
    if (row == nullptr && cuda.first() >= 11)
        row = release(Version(cuda.first(), 1));
    if (row == nullptr)
        return {};
    return platform == Platform::windows ? row->windows_floor : row->linux_floor;
}

int ptx_of_cuda(const Version& cuda) {
    const Release* row = release(cuda);
    return row != nullptr ? row->ptx : 0;
}

Version cuda_of_ptx(int ptx_version) {
    const Release* row =
        find_first(releases(), [ptx_version](const Release& candidate) { return candidate.ptx >= ptx_version; });
    return row != nullptr ? row->cuda : Version();
}

Version newest_toolkit_for(const Architecture& gpu, const Version& driver, Platform platform) {
    Version newest;
    for (const Release& row : releases()) {
        if (gpu.built_by(row.cuda) &&
            (!driver || driver.first() >= oldest_driver_for_runtime(row.cuda, platform).first()))
            newest = row.cuda;
    }
    return newest;
}

Version release_of_symbol(std::string_view symbol) {
    static const auto births = [] {
        std::map<std::string, Version, std::less<>> table;
        for (const Strings& row : embedded_table("cuda_symbols", 2)) {
            for (const std::string& name : words(row[1]))
                table.emplace(name, Version(row[0]));
        }
        return table;
    }();
    return value_of(births, before(before(symbol, "_ptsz"), "_ptds"));
}

std::string error_text(std::string_view api, int code) {
    static const auto names = embedded_table("error_codes", 3);
    const std::string number = std::to_string(code);
    const Strings* row = find_first(names, [&](const Strings& cells) { return cells[0] == api && cells[1] == number; });
    return row != nullptr ? number + " (" + (*row)[2] + ")" : number;
}

Version driver_of(const Target& target) {
    return target.driver.empty() ? driver_of_cuda(Version(target.cuda), target.platform) : Version(target.driver);
}

Version newest_toolkit(const Target& target) {
    const Architecture any_gpu;
    const Architecture* gpu = architecture(target.sm());
    const Version newest = newest_toolkit_for(gpu != nullptr ? *gpu : any_gpu, driver_of(target), target.platform);
    return newest || gpu == nullptr ? newest : newest_toolkit_for(*gpu, {}, target.platform);
}

}  // namespace triage
