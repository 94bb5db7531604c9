#include "core/collect/python/pin_sources.h"

#include <re2/re2.h>

#include "core/base/containers.h"
#include "core/formats/python/requirements_file.h"

namespace triage {
namespace {

/// "cu118", "cpu", "rocm6.2" or "xpu", where that is a folder of the URL.
std::string variant_in(const std::string& url) {
    static const RE2 folder(R"(/(cu\d+|cpu|rocm[\d.]*|xpu)(?:/|$))");
    std::string variant;
    RE2::PartialMatch(url, folder, &variant);
    return variant;
}

/// The tables' name for the index, of which the URL may be a mirror. Empty if they have none of its builds.
std::string index_in_tables(const char* family, const std::string& url) {
    const std::string variant = variant_in(url);
    if (variant.empty() || contains(url, "/nightly/") || contains(url, "/test/"))
        return {};
    if (variant == "cpu")
        return "https://download.pytorch.org/whl/cpu";
    const Build* build = find_first(builds_of(*family_of(family)),
                                    [&variant](const Build& each) { return variant_in(each.index) == variant; });
    return build != nullptr ? build->index : "";
}

/// Other projects have a /whl/cu121 too, for their own packages.
bool offers_torch(const std::string& url, bool is_only_index) {
    const bool has_variant = !variant_in(url).empty();
    return contains(url, "download.pytorch.org") || contains(url, "/torch_stable.html") ||
           (has_variant && (contains(url, "pytorch") || (is_only_index && contains(url, "/whl/"))));
}

bool fits_target(const Strings& wheel, const PackageRequest& requested) {
    const std::string& python = wheel[wheel.size() - 3];
    const bool fits_python = requested.python.empty() || !python.starts_with("cp") ||
                             wheel[wheel.size() - 2] == "abi3" ||
                             python == "cp" + replace_all(requested.python, ".", "");
    const bool arm = requested.cpu == Cpu::aarch64;
    const char* windows_tag = arm ? "win_arm64" : "win_amd64";
    const char* linux_tag = arm ? "*linux*_aarch64" : "*linux*_x86_64";
    return fits_python &&
           glob_match_any({"any", requested.platform == Platform::windows ? windows_tag : linux_tag}, wheel.back());
}

bool names_its_variant(const Requirement& pin) {
    return contains(pin.specifier, "+cu") || contains(pin.specifier, "+cpu");
}

}  // namespace

void PinSources::add_option(const std::string& name, const std::string& value, const OpenLine& line) {
    const bool is_only_index = name == "--index-url";
    if (name == "--no-index")
        hides_all_ = line;
    if (!is_only_index && name != "--extra-index-url" && name != "--find-links")
        return;
    const std::string url = lower(value);
    const bool of_torch = offers_torch(url, is_only_index);
    std::string index = of_torch ? index_in_tables("torch", url) : "";
    if (contains(url, "paddlepaddle") && variant_in(url).starts_with("cu"))
        index = index_in_tables("paddle", url);
    // pip forgets the indexes that it had.
    if (is_only_index) {
        requested_.indexes.clear();
        requested_.replaces_pypi = !index.empty();
    }
    // A variable for the password alone hides nothing.
    const bool is_unset = contains(contains(url, "@") ? after(url, "@") : url, "${");
    if (!index.empty())
        add_unique(requested_.indexes, index);
    else if (of_torch || is_unset)
        hides_torch_ = line;
}

const OpenLine* PinSources::obscuring(const Family& family) const {
    if (hides_all_)
        return &*hides_all_;
    return family.twin && hides_torch_ ? &*hides_torch_ : nullptr;
}

std::optional<Requirement> PinSources::known_build(Requirement pin) const {
    const Family& family = *family_of(pin.name);
    if (pin.url.empty())
        return obscuring(family) == nullptr || (family.twin && names_its_variant(pin)) ? std::optional(pin)
                                                                                       : std::nullopt;
    const Strings wheel = wheel_name_parts(pin.url);
    if (wheel.empty() || !fits_target(wheel, requested_))
        return std::nullopt;
    if (contains(pin.specifier, "+"))
        return family.twin && names_its_variant(pin) ? std::optional(pin) : std::nullopt;
    if (family.twin && offers_torch(pin.url, false) && !variant_in(pin.url).empty()) {
        pin.specifier += "+" + variant_in(pin.url);
        return pin;
    }
    // PyPI takes no plain "linux" wheel, so that is somebody's own build.
    return contains(pin.url, "pythonhosted.org/") || wheel.back().starts_with("manylinux") ? std::optional(pin)
                                                                                           : std::nullopt;
}

}  // namespace triage
