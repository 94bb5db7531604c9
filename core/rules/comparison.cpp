#include "core/rules/comparison.h"

#include <span>
#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

/// A report as rows that can be set beside another's: topic and name, to value.
class Outline {
public:
    explicit Outline(const Report& report) {
        for (const Finding& finding : report.findings) {
            const std::string about =
                value_of(finding.values, finding.values.contains("package") ? "package" : "library");
            if (finding.severity != Severity::info)
                add("finding", std::string(trim(finding.id + " " + about)), name_of(finding.severity));
        }
        const PythonEnvironment* environment = report.kind == ReportKind::check && report.environments.size() == 1
                                                   ? &report.environments.front()
                                                   : nullptr;
        if (environment != nullptr) {
            add("package", "python", environment->version);
            for (const auto& [name, version] : environment->packages)
                add("package", name, version);
        }
        for (const Package& package : report.packages)
            add("package", package.name, package.version);
        add_machine(report);
        if (environment != nullptr)
            add_outside_libraries(report, environment->prefix);
        else
            add_files(report);
    }

    std::vector<std::pair<std::string, std::string>> order;
    std::map<std::pair<std::string, std::string>, Strings> rows;

private:
    void add(const std::string& topic, const std::string& name, const std::string& value) {
        if (value.empty())
            return;
        if (!rows.contains({topic, name}))
            order.emplace_back(topic, name);
        add_unique(rows[{topic, name}], value);
    }

    void add_files(const Report& report) {
        for (const FileReport& file : report.files) {
            for (const Verdict& verdict : file.verdicts)
                add("verdict", std::string(paths::name(file.path)) + ", " + verdict.gpu, name_of(verdict.overall));
            for (const Library& library : file.libraries)
                add("library", library.name,
                    library.path ? std::string(trim(*library.path + " " + library.version)) : name_of(library.status));
        }
    }

    /// Its packages stand for their files. Where a GPU library comes from is not theirs to say.
    void add_outside_libraries(const Report& report, const std::string& prefix) {
        for (const FileReport& file : report.files) {
            for (const Library& library :
                 file.role == FileRole::plug_in ? std::span<const Library>() : file.libraries) {
                const std::string path = library.path.value_or(name_of(library.status));
                if (is_cuda_library(library.name))
                    add("library", library.name,
                        path.starts_with(prefix) && !prefix.empty()
                            ? std::string(paths::parent(after(path, "-packages").empty() ? path.substr(prefix.size())
                                                                                         : after(path, "-packages"))
                                              .substr(1))
                            : path);
            }
        }
    }

    void add_machine(const Report& report) {
        const Machine& machine = report.machine;
        for (const Target& target : report.targets) {
            add("gpu", "", target.label());
            add("driver", "", target.driver);
        }
        add("driver", "", machine.driver());
        add("system", "", machine.system);
        for (const Device& device : report.devices)
            add("device", name_of(device.api) + " " + std::to_string(device.index), device.name);
        for (const Toolkit& toolkit : machine.toolkits)
            add("toolkit", toolkit.path, toolkit.version);
        for (const CudnnPart& copy : machine.cudnn_copies)
            add("cudnn", copy.path, copy.version);
        for (const auto& [name, value] : machine.environment)
            add("variable", name, "\"" + value + "\"");
    }
};

}  // namespace

std::string outline_of(const Report& report) {
    std::string text;
    const Outline outline(report);
    for (const auto& [row, values] : outline.rows)
        text += row.first + '\0' + row.second + '\0' + join(values, ", ") + '\0';
    return text;
}

std::vector<Difference> compare_reports(const Report& first, const Report& second) {
    const Outline one(first);
    const Outline other(second);
    auto order = one.order;
    for (const auto& row : other.order) {
        if (!one.rows.contains(row))
            order.push_back(row);
    }
    std::ranges::stable_sort(order, {},
                             [](const auto& row) { return std::pair(row.first != "finding", row.first != "package"); });
    std::vector<Difference> differences;
    for (const auto& row : order) {
        Difference difference{{"difference." + row.first, {{"name", row.second}}},
                              join(value_of(one.rows, row), ", "),
                              join(value_of(other.rows, row), ", ")};
        if (difference.first != difference.second)
            differences.push_back(std::move(difference));
    }
    return differences;
}

}  // namespace triage
