#include "core/collect/log/log_setting.h"

#include <re2/re2.h>

#include "core/base/paths.h"
#include "core/collect/log/log_topics.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/frameworks.h"
#include "core/knowledge/gpus.h"
#include "core/knowledge/packages.h"

namespace triage {
namespace {

/// Reads "11.8", "118" as in cu118, and "11080" as in CUDART_VERSION.
Version cuda_release(const std::string& text) {
    const Version version(text);
    if (version.count() != 1 || version.first() < 70)
        return version.first() >= 5 && version.first() < 70 ? version.release() : Version();
    return version.first() >= 1000 ? Version::from_cuda(version.first())
                                   : Version(version.first() / 10, version.first() % 10);
}

Version first_release(const LogTopics& log, std::initializer_list<LogTopic> topics) {
    for (const LogTopic topic : topics) {
        if (const Version release = cuda_release(log.value(topic)))
            return release;
    }
    return {};
}

int stated_capability(const std::string& text) {
    // Darknet and llama.cpp print 8.6 as 860.
    const int number = to_int(text);
    return number >= 300 && number % 10 == 0 ? number / 10 : parse_capability(text);
}

std::vector<Image> parse_images(const std::string& list) {
    std::vector<Image> images;
    for (const std::string& word : words(lower(list), " ,;'\"[]")) {
        if (const int sm = parse_capability(before(word, "+")); sm != 0) {
            images.push_back({.kind = word.starts_with("compute") ? ImageKind::ptx : ImageKind::cubin,
                              .sm = sm,
                              .reach = word.ends_with('a') ? FeatureSet::exact : FeatureSet::portable});
            if (word.ends_with("+ptx"))
                images.push_back({.kind = ImageKind::ptx, .sm = sm});
        }
    }
    return images;
}

Platform platform_of(const Log& text, const LogTopics& log) {
    // The loader's own complaint shows the system better than a word in the prose around it.
    const auto fails_on = [&text](std::string_view extension) {
        return any_of(text.errors, [extension](const LogFact& error) {
            return contains(lower(value_of(error.values, "library") + value_of(error.values, "importer")), extension);
        });
    };
    if (fails_on(".dll") != fails_on(".so"))
        return fails_on(".dll") ? Platform::windows : Platform::gnu_linux;
    return log.says(LogTopic::windows) && !log.says(LogTopic::wsl) ? Platform::windows : Platform::gnu_linux;
}

template <class Value>
Known<Value> mention(const LogTopics& log, LogTopic topic, const Value& value) {
    const LogFact* fact = log.about(topic);
    return fact == nullptr ? Known<Value>() : Known<Value>{value, {Source::log, fact->line}};
}

/// The narrowest that the log mentions, as it decides how things are installed.
std::string setting_of(const LogTopics& log) {
    for (const LogTopic topic : {LogTopic::colab, LogTopic::container, LogTopic::wsl, LogTopic::conda}) {
        if (log.says(topic))
            return name_of(topic);
    }
    return {};
}

/// From "Python 3.11", or from the 311 of a wheel's or folder's name.
std::string python_of(const LogTopics& log) {
    return log.says(LogTopic::python) || !log.says(LogTopic::python_tag) ? log.value(LogTopic::python)
                                                                         : "3." + log.value(LogTopic::python_tag);
}

System system_of(const Log& text, const std::vector<LoggedGpu>& gpus) {
    const LogTopics log(text);
    Target target = gpus.empty() ? Target() : gpus.front().target;
    target.driver = log.value(LogTopic::driver);
    const Version stated = cuda_release(log.value(LogTopic::driver_cuda));
    target.cuda = (stated ? stated : cuda_of_driver(Version(target.driver))).text();
    return {.platform = platform_of(text, log),
            .targets = {target},
            .container = mention(log, LogTopic::container, true),
            .wsl = mention(log, LogTopic::wsl, true),
            .visible_devices = mention(log, LogTopic::visible_devices, log.value(LogTopic::visible_devices)),
            .setting = setting_of(log),
            .may_be_windows = text.line_count > 0 && !log.says(LogTopic::windows) && !log.says(LogTopic::on_linux),
            .tells_of_other_maker = log.says(LogTopic::mac) || log.says(LogTopic::amd_gpu),
            .runtime_sees_no_driver = log.says(LogTopic::no_driver_version),
            .toolkit = first_release(log, {LogTopic::nvcc, LogTopic::stated_cuda})};
}

/// A list that the log itself prints, or else that of the PyTorch wheel that it names.
std::vector<Image> images_of(const LogTopics& log, const Program& program) {
    if (std::vector<Image> listed = parse_images(log.value(LogTopic::image_list)); !listed.empty())
        return listed;
    const Version torch = Version(log.value(LogTopic::torch_version)).release();
    if (!torch)
        return {};
    const Build* build = find_first(builds_of(*family_of(extension_host().name)), [&](const Build& row) {
        return Version(row.version).release() == torch && row.cuda == program.cuda;
    });
    // conda and other builders made more variants than the index has, with the GPUs of their CUDA's wheels.
    if (build == nullptr && program.cuda.first() < 11)
        build = find_first(builds_of(*family_of(extension_host().name)), [&](const Build& row) {
            return Version(row.version).release() == torch && row.cuda.first() == program.cuda.first();
        });
    return build != nullptr && !log.says(LogTopic::arm) && !program.has_extension ? build->images
                                                                                  : std::vector<Image>();
}

/// Facts are read from text with its signs and spaces evened out, but a path must stay as it was written.
std::string prefix_as_written(const Log& text) {
    const LogFact* fact = LogTopics(text).about(LogTopic::prefix);
    if (fact == nullptr)
        return {};
    static const RE2 quoted(R"(File "((?:\w:)?[\\/][^":]+?)[\\/]+[Ll]ib[\\/]+(?:python3\.\d+/)?site-packages)");
    const LogLine* line = find_first(text.excerpt, [fact](const LogLine& each) { return each.number == fact->line; });
    std::string prefix;
    return line != nullptr && RE2::PartialMatch(line->text, quoted, &prefix) ? prefix : value_of(fact->values, "value");
}

/// The python that the log names, or that of the folder that a traceback runs through. On Windows only the folder's
/// name tells where that lies.
std::string interpreter_of(const Log& text) {
    const LogTopics log(text);
    if (const std::string stated = log.value(LogTopic::interpreter);
        !stated.empty() && is_safe_in_cmd_quotes(stated) && !contains(stated, "..."))
        return stated;
    const std::string prefix = paths::normalise(paths::with_slashes(prefix_as_written(text)));
    const std::string name = lower(paths::name(prefix));
    if (!log.says(LogTopic::prefix) || !is_safe_in_cmd_quotes(prefix) || contains(prefix, "...") ||
        glob_match_any({"/usr", "/usr/local", "*/.local", "*/pip-build-env-*", "*/builds-v0/*", "/tmp/tmp*"}, prefix))
        return {};
    if (!paths::has_drive(prefix))
        return log.says(LogTopic::windows) ? "" : prefix + "/bin/python";
    if (contains(name, "venv"))
        return paths::with_backslashes(prefix + "/Scripts/python.exe");
    const bool is_whole_python = glob_match_any({"python*", "*conda*"}, name) || contains(lower(prefix), "/envs/");
    return is_whole_python ? paths::with_backslashes(prefix + "/python.exe") : "";
}

/// Any line may name a framework, as an environment's folder often does. One whose own file speaks the error comes
/// first.
const Framework* framework_in(const Log& text) {
    const LogTopics log(text);
    const auto speaks = [&text](const Framework& row) {
        return any_of(text.excerpt, [&](const LogLine& line) {
            return any_of(text.errors, [&line](const LogFact& error) { return error.line == line.number; }) &&
                   glob_match("*-packages/" + row.package + "/*.py:*", paths::with_slashes(line.text));
        });
    };
    const Framework* speaker = text.errors.size() == 1 ? find_first(frameworks(), speaks) : nullptr;
    return speaker != nullptr
               ? speaker
               : find_first(frameworks(), [&log](const Framework& row) { return log.named(row.package) != nullptr; });
}

Program program_of(const Log& text) {
    const LogTopics log(text);
    const Framework* framework = framework_in(text);
    const bool bundles_cuda = framework != nullptr && framework->bundles_cuda;
    Program program{.cuda = first_release(log, {LogTopic::build_cuda, LogTopic::stated_cuda}),
                    .cuda_is_stated = log.says(LogTopic::build_cuda),
                    .application = log.value(LogTopic::application),
                    .python = log.says(LogTopic::python_error),
                    // Other frameworks have such code built in.
                    .has_extension = log.says(LogTopic::extension) &&
                                     (framework == nullptr || framework->package == extension_host().name),
                    .opencl = log.says(LogTopic::opencl),
                    .rocm = log.says(LogTopic::rocm) && logged_gpus(text).empty(),
                    .cudnn = log.value(LogTopic::cudnn_version),
                    .fused_convolution = log.says(LogTopic::fused_convolution),
                    .activation = lower(log.value(LogTopic::activation)),
                    .batch_norm = log.says(LogTopic::batch_norm)};
    if (const LogFact* release = log.named(program.application + "-release"))
        program.application_version = value_of(release->values, "value");
    if (!program.cuda && !bundles_cuda)
        program.cuda = first_release(log, {LogTopic::nvcc});
    if (framework != nullptr) {
        const LogFact* version = log.named(framework->package + "-version");
        program.package = {.name = framework->package,
                           .version = version != nullptr ? value_of(version->values, "value") : "",
                           .python = python_of(log),
                           .machine = log.says(LogTopic::arm) ? "arm64" : "",
                           .built_cuda = program.cuda.text(),
                           .bundles_cuda = bundles_cuda};
    }
    program.environment = {.program = interpreter_of(text), .version = python_of(log), .has_pip = true};
    program.images = images_of(log, program);
    for (const std::string& word : words(log.value(LogTopic::build_architectures), " ;,"))
        program.build_architectures.push_back(parse_capability(before(before(word, "-"), "+")));
    return program;
}

}  // namespace

std::vector<LoggedGpu> logged_gpus(const Log& log) {
    std::vector<LoggedGpu> found;
    for (const LogFact& fact : log.facts) {
        const std::string text = value_of(fact.values, "value");
        const auto topic = enum_named<LogTopic>(fact.name);
        GpuModel model;
        if (topic == LogTopic::gpu || (topic == LogTopic::gpu_hint && found.empty())) {
            const std::vector<GpuModel> models = gpus_named(text);
            model = models.size() == 1 ? models.front() : model;
        } else if (topic == LogTopic::failing_capability || (topic == LogTopic::capability && found.empty())) {
            model.sm = stated_capability(text);
        }
        LoggedGpu* same = find_first(found, [&model](const LoggedGpu& gpu) { return gpu.target.sm() == model.sm; });
        if (same != nullptr && same->target.name.empty())
            same->target.name = model.name;
        else if (same == nullptr && model.sm != 0)
            found.push_back({{model.name, model.sm}, fact.line});
    }
    // All GeForce cards of a series share a capability.
    if (const LogFact* series = found.empty() ? LogTopics(log).about(LogTopic::gpu_series) : nullptr) {
        const std::string digit = value_of(series->values, "value");
        found.push_back({{"GeForce RTX " + digit + "0", gpus_named("RTX " + digit + "080").at(0).sm}, series->line});
    }
    return found;
}

std::vector<Device> logged_devices(const Log& log) {
    std::vector<Device> devices;
    for (const LoggedGpu& gpu : logged_gpus(log))
        devices.push_back({.name = gpu.target.name.empty() ? sm_name(gpu.target.sm()) : gpu.target.name,
                           .sm = gpu.target.sm(),
                           .driver = LogTopics(log).value(LogTopic::driver)});
    return devices;
}

void add_logged_setting(Case& c) {
    const LogTopics log(c.facts.log);
    const std::vector<LoggedGpu> gpus = logged_gpus(c.facts.log);
    c.system = system_of(c.facts.log, gpus);
    c.program = program_of(c.facts.log);
    if (!gpus.empty())
        c.gpu_lines = {gpus.front().line};
    for (const LogTopic topic : {LogTopic::driver, LogTopic::image_list, LogTopic::build_cuda, LogTopic::nvcc,
                                 LogTopic::stated_cuda, LogTopic::cudnn_version}) {
        if (const LogFact* fact = log.about(topic))
            c.version_lines.push_back(fact->line);
    }
}

}  // namespace triage
