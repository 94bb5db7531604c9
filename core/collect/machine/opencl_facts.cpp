#include "core/collect/machine/opencl_facts.h"

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/encoding.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/os/files.h"
#include "core/os/hardware.h"

namespace triage {
namespace {

constexpr std::size_t largest_source = std::size_t{8} << 20;
constexpr std::size_t most_defines_tried = 4;

/// A number that the source or the command line gives a name.
struct Knob {
    std::string name;
    int value = 0;
    std::size_t line = SIZE_MAX;  ///< None for a -D option.
};

Strings identifiers_in(std::string_view text) {
    std::string spaced(text);
    for (char& c : spaced)
        c = is_alphanumeric(c) || c == '_' ? c : ' ';
    return words(spaced);
}

/// The named numbers that local arrays depend on, directly or through other macros.
std::vector<Knob> find_knobs(const Strings& lines, const Strings& defines) {
    std::vector<Knob> knobs;
    for (const std::string& define : defines)
        knobs.push_back({std::string(before(define, "=")), to_int(after(define, "="))});
    Strings used;
    std::map<std::string, Strings> bodies;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view code = before(before(lines[i], "//"), "/*");
        const Strings names = identifiers_in(code);
        if (trim(code).starts_with('#') && names.size() >= 3 && names[0] == "define") {
            bodies[names[1]] = names;
            if (names.size() == 3 && !any_of(knobs, [&](const Knob& knob) { return knob.name == names[1]; }))
                knobs.push_back({names[1], to_int(before(lower(names[2]), "u")), i});
        } else if (has(names, "__local") || has(names, "local")) {
            append(used, identifiers_in(after(code, "[")));
        }
    }
    for (std::size_t i = 0; i < used.size(); ++i) {
        for (const std::string& name : value_of(bodies, used[i]))
            add_unique(used, name);
    }
    std::erase_if(knobs, [&used](const Knob& knob) { return knob.value < 2 || !has(used, knob.name); });
    knobs.resize(std::min(knobs.size(), most_defines_tried));
    return knobs;
}

/// In UTF-16 and UTF-32 most characters have zero bytes, and a NUL is a whole unit of them. The file's unit is the
/// one of which as many are zero as the decoded text has NULs.
std::size_t offset_of_first_nul(std::string_view bytes, std::ptrdiff_t nul_count) {
    for (const std::size_t unit : {1U, 2U, 4U}) {
        std::size_t first = 0;
        std::ptrdiff_t count = 0;
        for (std::size_t at = 0; at + unit <= bytes.size(); at += unit) {
            if (bytes.substr(at, unit).find_first_not_of('\0') == std::string_view::npos && count++ == 0)
                first = at;
        }
        if (count == nul_count)
            return first;
    }
    return bytes.find('\0');
}

std::string quoted_option(const std::string& flag, const std::string& value) {
    return flag + (contains(value, " ") ? "\"" + value + "\"" : value);
}

ProbeRequest build_request(const std::string& path, Strings lines, const KernelOptions& options, const Knob& changed) {
    const std::string value = std::to_string(changed.value);
    if (changed.line < lines.size())
        lines[changed.line] = "#define " + changed.name + " " + value;
    Strings flags{quoted_option("-I", paths::parent(path))};
    for (const std::string& folder : options.include_folders)
        flags.push_back(quoted_option("-I", os::absolute_path(folder)));
    for (const std::string& define : options.defines)
        flags.push_back(quoted_option("-D", before(define, "=") == changed.name ? changed.name + "=" + value : define));
    return {.source = join(lines, "\n") + "\n", .build_options = join(flags, " ")};
}

}  // namespace

OpenClFacts survey_opencl(const ProbeRequest& work, const ProbeOptions& options, const Progress& progress) {
    OpenClFacts facts;
    for (const os::OpenClRegistration& registration : os::opencl_registrations()) {
        if (!any_of(facts.drivers, [&](const OpenClDriver& driver) { return driver.library == registration.library; }))
            facts.drivers.push_back({registration.library, registration.source});
    }
    const auto ask = [&](const std::string& library, bool trials) {
        ProbeRequest request = work;
        request.task = library.empty() ? ProbeTask::opencl_loader : ProbeTask::opencl_vendor;
        request.library = library;
        request.trials = trials;
        return run_probe(library.empty() ? "OpenCL" : "OpenCL " + std::string(paths::name(library)), request, options,
                         progress);
    };
    std::vector<ProbeResult> results(facts.drivers.size() + 1);
    parallel_for(
        results.size(),
        [&](std::size_t i) { results[i] = i == 0 ? ask("", false) : ask(facts.drivers[i - 1].library, true); },
        results.size());

    facts.loader = results[0].answer.library;
    facts.platforms = results[0].answer.platforms;
    Strings covered;
    for (std::size_t i = 1; i < results.size(); ++i) {
        const ProbeAnswer& answer = results[i].answer;
        facts.drivers[i - 1].platforms = answer.platforms;
        facts.drivers[i - 1].load_error =
            answer.library.missing_entry.empty() ? answer.library.load_error : answer.library.missing_entry + "?";
        // One driver may be registered under two names.
        if (!answer.platforms.empty() &&
            all_of(answer.platforms, [&covered](const std::string& name) { return has(covered, name); }))
            results[i].answer = {};
        append(covered, answer.platforms);
    }
    // Some platforms exist only behind the loader: Wine's, or Microsoft's OpenCL on Direct3D.
    if (!all_of(facts.platforms, [&covered](const std::string& name) { return has(covered, name); })) {
        results[0] = ask("", true);
        std::erase_if(results[0].answer.devices,
                      [&covered](const Device& device) { return has(covered, device.platform); });
    }
    for (ProbeResult& result : results) {
        append(facts.devices, std::move(result.answer.devices));
        append(facts.builds, std::move(result.answer.builds));
        facts.runs.push_back(result.run);
    }
    return facts;
}

std::string read_kernel_source(const std::string& path) {
    const auto file = os::open_file(path);
    if (file->size() > largest_source)
        throw Failure("error.too-large", {{"path", path}, {"limit", binary_size(largest_source)}});
    const std::string bytes = file->read_some(0, largest_source, "source").data;
    std::string text = decode_text(bytes);
    // Compilers take the source as a C string, so what follows a NUL would pass without being built.
    if (const auto count = std::ranges::count(text, '\0'); count > 0)
        throw Failure("error.nul-in-source",
                      {{"path", path}, {"offset", std::to_string(offset_of_first_nul(bytes, count))}});
    return text;
}

KernelSource measure_kernels(const std::string& path, const KernelOptions& options,
                             const std::function<bool(const std::vector<KernelBuild>&)>& fits,
                             std::vector<ProbeRun>& runs, const Progress& progress) {
    const Strings lines = split(replace_all(read_kernel_source(path), "\r\n", "\n"), "\r\n");
    OpenClFacts facts = survey_opencl(build_request(path, lines, options, {}), options.probe, progress);
    append(runs, std::move(facts.runs));
    KernelSource source{path, facts.builds};
    for (Knob knob : fits(facts.builds) ? std::vector<Knob>() : find_knobs(lines, options.defines)) {
        for (int halvings = 0; halvings < 6 && (knob.value /= 2) >= 1 && !progress.cancelled(); ++halvings) {
            std::vector<KernelBuild> builds =
                survey_opencl(build_request(path, lines, options, knob), options.probe, progress).builds;
            if (builds.empty() || !all_of(builds, [](const KernelBuild& build) { return build.code == 0; }) ||
                !fits(builds))
                continue;
            for (KernelBuild& build : builds)
                build.defines = {{knob.name, std::to_string(knob.value)}};
            append(source.builds, std::move(builds));
            return source;
        }
    }
    return source;
}

}  // namespace triage
