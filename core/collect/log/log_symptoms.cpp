#include "core/collect/log/log_symptoms.h"

#include "core/base/embedded.h"
#include "core/base/paths.h"
#include "core/collect/log/import_failures.h"
#include "core/collect/log/log_places.h"
#include "core/collect/log/log_setting.h"
#include "core/collect/log/log_topics.h"
#include "core/knowledge/gpus.h"
#include "core/knowledge/libraries.h"

namespace triage {
namespace {

/// What a signature captured, under the names and in the forms that findings use.
Values captured_values(const LogFact& error) {
    Values values = error.values;
    values.erase("weight");
    for (auto& [name, value] : values) {
        if (name.ends_with("_bytes"))
            value = std::to_string(parse_integer(value).value_or(0));
    }
    if (const std::string path = value_of(values, "library"); paths::name(path) != path) {
        values["path"] = path;
        values["library"] = paths::name(path);
    }
    if (values.contains("importer"))
        values["importer"] = std::string(paths::name(values["importer"]));
    return values;
}

LoadFailure load_failure(FaultKind kind, const Values& values) {
    return {{.kind = kind,
             .library = value_of(values, "library"),
             .path = value_of(values, "path"),
             .importer = value_of(values, "importer"),
             .symbols = words(value_of(values, kind == FaultKind::version ? "version" : "symbol")),
             .detail = value_of(values, "detail")}};
}

bool holds(const Log& log, std::string_view condition) {
    if (condition.starts_with('!'))
        return !holds(log, condition.substr(1));
    return condition == "nvidia" ? !logged_gpus(log).empty() : LogTopics(log).named(std::string(condition)) != nullptr;
}

/// The signature or kind that an error stands for in this log's setting.
std::string reading_of(const Log& log, const LogFact& error) {
    static const auto table = embedded_table("log_readings", 3);
    const Strings* row = find_first(table, [&](const Strings& each) {
        return glob_match_any(words(each[0]), error.name) &&
               all_of(words(each[1]), [&log](const std::string& condition) { return holds(log, condition); });
    });
    return row != nullptr ? (*row)[2] : error.name;
}

/// ROCm ships code for the largest chip of an RDNA generation, which the smaller ones can run.
std::string nearest_rocm_target(const std::string& gfx) {
    if (gfx.starts_with("gfx103") || gfx.starts_with("gfx101"))
        return gfx == "gfx1030" ? "" : "10.3.0";
    return gfx.starts_with("gfx11") && gfx != "gfx1100" ? "11.0.0" : "";
}

Symptom read_error(const Log& log, const LogFact& error) {
    Symptom symptom{UnknownFailure{FailureForm::gpu}, sighting_of(log, error), captured_values(error),
                    log_weight(error), error.count};
    const std::string reading = reading_of(log, error);
    const std::string name(before(reading, "?"));
    symptom.is_guess = name != reading;
    const LogPattern* signature =
        find_first(log_patterns(), [&name](const LogPattern& pattern) { return pattern.name == name; });
    symptom.what =
        symptom_of(signature != nullptr ? *signature : LogPattern{.name = name}, symptom.values).value_or(symptom.what);
    if (const std::string target = nearest_rocm_target(LogTopics(log).value(LogTopic::gfx));
        name.starts_with("rocm.") && !target.empty())
        symptom.values.emplace("gfx_version", target);
    // "Or one of its dependencies" leaves the file open, but NVIDIA's libraries come with theirs.
    if (name == "loader.library-missing/dependency" && is_cuda_library(value_of(symptom.values, "library")) &&
        !symptom.values.contains("path"))
        symptom.what = load_failure(FaultKind::missing, symptom.values);
    return symptom;
}

}  // namespace

std::optional<Symptom::What> symptom_of(const LogPattern& signature, const Values& values) {
    const std::string& name = signature.symptom;
    if (name.empty()) {
        const auto kind = FindingKind::named(signature.name);
        return kind ? std::optional<Symptom::What>(Stated{*kind}) : std::nullopt;
    }
    if (const auto sign = enum_named<DriverSign>(name))
        return DriverFailure{*sign};
    if (const auto sign = enum_named<LibrarySign>(name))
        return LibraryFailure{*sign};
    if (const auto memory = enum_named<BlockMemory>(name))
        return MemoryExcess{*memory};
    const Version runtime(value_of(values, "cuda"));
    const Version ptx(value_of(values, "ptx"));
    const int sm = parse_capability(before(value_of(values, "architecture"), "+"));
    const std::map<std::string, Symptom::What> others{
        {"missing-library", load_failure(FaultKind::missing, values)},
        {"unusable-library", load_failure(FaultKind::unusable, values)},
        {"missing-assembly", load_failure(FaultKind::assembly, values)},
        {"missing-symbol", load_failure(FaultKind::symbol, values)},
        {"missing-version", load_failure(FaultKind::version, values)},
        {"wrong-machine", load_failure(FaultKind::wrong_machine, values)},
        {"old-driver", RuntimeRefusal{runtime}},
        {"image-needs-driver", RuntimeRefusal{.runtime = runtime, .by_minor = true}},
        {"insufficient-driver", RuntimeRefusal{runtime, true}},
        {"no-kernel-image", CodeRefusal{}},
        {"ptx-too-new", CodeRefusal{true, ptx.first() % 100 * 10 + ptx.second() % 10}},
        {"unknown-architecture", CompilerRefusal{sm}},
        {"unknown-architecture-at-run-time", CompilerRefusal{sm, true}},
        {"cpu-only-build", CpuOnlyBuild{}}};
    const auto found = others.find(name);
    return found != others.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<Symptom> log_symptoms(const Log& log, Platform platform) {
    std::vector<Symptom> symptoms;
    for (const LogFact& error : log.errors) {
        if (const std::string needs = log_condition(error); !needs.empty() && !holds(log, needs))
            continue;
        if (error.tone == Tone::mention) {
            symptoms.push_back({Stated{"log.harmless/mention"}, sighting_of(log, error), {}, Weight::harmless});
        } else {
            symptoms.push_back(read_error(log, error));
            read_import_failure(log, error, platform, symptoms.back());
        }
    }
    for (const LogFact& failure : log.failures) {
        const FailureForm form = enum_named<FailureForm>(failure.name).value_or(FailureForm::general);
        symptoms.push_back(
            {UnknownFailure{form}, sighting_of(log, failure), failure.values, Weight::symptom, failure.count});
    }
    return symptoms;
}

}  // namespace triage
