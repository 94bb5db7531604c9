#include "core/knowledge/builds.h"

#include <map>
#include <mutex>

#include "core/base/containers.h"
#include "core/base/embedded.h"
#include "core/knowledge/cuda_releases.h"
#include "core/knowledge/knowledge.h"

namespace triage {
namespace {

constexpr std::string_view table_name = "tables/builds.tsv";

Platform platform_named(std::string_view name) {
    return name == "windows" ? Platform::windows : Platform::gnu_linux;
}

void read_code(const std::string& cell, Build& build) {
    for (const std::string& word : words(cell, " ")) {
        if (word.starts_with(">=")) {
            build.oldest_sm = to_int(word.substr(2));
            continue;
        }
        Image& image = build.images.emplace_back(Image{.sm = Version(after(word, "_")).first()});
        image.reach = word.ends_with('a') ? FeatureSet::exact : image.reach;
        image.reach = word.ends_with('f') ? FeatureSet::family : image.reach;
        if (word.starts_with("compute")) {
            image.kind = ImageKind::ptx;
            image.ptx_version = ptx_of_cuda(build.cuda);
        }
    }
}

Build read_build(const Family& family, std::string_view line) {
    Strings row = split(line, "\t");
    row.resize(13);
    const std::string& pythons = row[7];
    const std::string& index = row[9];
    Build build{.family = &family,
                .install = parse_requirement(row[1]),
                .version = row[2],
                .platform = platform_named(row[3]),
                .cpu = cpu_named(row[4]),
                .glibc = Version(row[5]),
                .cuda = Version(row[6]),
                .oldest_python = Version(pythons),
                .newest_python = Version(contains(pythons, "-") ? after(pythons, "-") : pythons),
                .index = contains(index, "://") ? index : "",
                .from_source = index == "source",
                .is_stub = index == "stub",
                .additions = words(row[11], " "),
                .known_from = row[12]};
    read_code(row[8], build);
    for (const std::string& text : words(row[10] + " " + row[11], " "))
        build.requirements.push_back(parse_requirement(text));
    return build;
}

}  // namespace

const std::vector<Family>& families() {
    static const auto table = [] {
        std::vector<Family> rows;
        for (const PackageRecord& package : package_records()) {
            if (has(package.traits, PackageTrait::planned))
                rows.push_back({package.name, package.title, package.other_names, package.cpu_names,
                                has(package.traits, PackageTrait::compiles),
                                has(package.traits, PackageTrait::needs_path),
                                has(package.traits, PackageTrait::twin)});
        }
        return rows;
    }();
    return table;
}

const Family* family_of(std::string_view package) {
    const std::string name = canonical_package_name(package);
    return find_first(families(),
                      [&name](const Family& row) { return row.name == name || glob_match_any(row.other_names, name); });
}

const std::vector<Build>& builds_of(const Family& family) {
    // A question touches few families, so each is parsed when it is first asked for.
    static std::map<const Family*, std::vector<Build>> parsed;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = parsed.try_emplace(&family);
    for (std::string_view rest = is_new ? embedded(table_name) : ""; !rest.empty(); rest = after(rest, "\n")) {
        if (before(rest, "\t") == family.name)
            entry->second.push_back(read_build(family, trim(before(rest, "\n"))));
    }
    return entry->second;
}

std::string builds_date() {
    return std::string(trim(before(after(embedded(table_name), "\ndate\t"), "\n")));
}

Strings route_to_other_gpu(const Family& family, std::string_view vendor, Platform platform) {
    for (const Strings& row : embedded_table("other_gpus", 4)) {
        if (row[0] == family.name && row[1] == vendor && platform_named(row[2]) == platform)
            return words(row[3]);
    }
    return {};
}

}  // namespace triage
