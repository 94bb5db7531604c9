#include "core/present/names.h"

#include <deque>

#include "core/base/containers.h"
#include "core/base/text.h"
#include "core/knowledge/packages.h"
#include "core/present/matches.h"
#include "core/present/secrets.h"
#include "core/present/vocabulary.h"

namespace triage {
namespace {

/// Masking these would protect nobody.
bool is_common_name(const std::string& name) {
    static const Strings common = words(
        "root user users admin ubuntu debian nvidia cuda gpu gpus cpu localhost test tests app apps lib lib64 bin usr "
        "opt tmp temp home linux mnt srv python public default driver runner build work workspace dev host local "
        "share shared data datasets models cache scratch project projects software env envs venv conda src code logs "
        "output main install tools programdata not none unknown node rank error task docker secret hidden email");
    return name.size() < 3 || has(common, lower(name)) || name.starts_with('.') ||
           lower(name) == extension_host().name || name.find_first_not_of("0123456789.-") == std::string::npos;
}

/// A `home` holds a user's name whatever it is. A `sure` place does unless the name is common. A `guess` often holds a
/// project's name or a word instead.
enum class Sureness { home, sure, guess };

/// Its second group is the name.
struct NamePlace {
    NamePlace(const char* shown, Sureness how_sure, const char* expression)
        : mask(shown), sureness(how_sure), pattern(expression, RE2::Latin1) {}

    const char* mask;
    Sureness sureness;
    RE2 pattern;
};

using NamePlaces = std::deque<NamePlace>;

const NamePlaces& places_in_paths() {
    static const NamePlaces places = [] {
        NamePlaces all;
        for (const char* expression : {R"(((?i:[a-z]:[\\/]+Users[\\/]+|/mnt/[a-z]/Users/))([^\\/:;'"<>|]+)[\\/>])",
                                       R"((/home\d?/|/Users/|(?i:[a-z]:\\+Users\\+))([^\\/\s:;'",)>$]+))",
                                       R"(((?i:(?:%5C|%2F)(?:Users|home)(?:%5C|%2F)))((?:[\w.-]|%20)+))"})
            all.emplace_back("USER", Sureness::home, expression);
        all.emplace_back("USER", Sureness::sure,
                         R"(([\\/](?:torchinductor_|pytest-of-|hsperfdata_|runtime-))([\w.-]*\w)(?:[\\/\s'"]|$))");
        for (
            const char* expression :
            {R"(((?i:[\\/](?:(?:home\w*|users?|people|u|\w*scratch\w*)(?:/[a-z])?|work|lustre|gpfs|nfs|beegfs|media)[\\/]+(?:(?:(?:home\w*|users|scratch\w*|u)(?:/[a-z])?|work)[\\/]+)*))([^\\/\s:;'",)>$]+))",
             // A cluster may keep homes anywhere, and these lie in a home.
             R"((/)([^/\s:;'"]+)/(?:\.(?:local|conda|cache|pyenv|ssh|config|virtualenvs)|(?:ana|mini)conda\d?|(?:mini|mamba)forge\d?)/)"})
            all.emplace_back("USER", Sureness::guess, expression);
        all.emplace_back("HOST", Sureness::sure, R"(((?:^|[\s"'=])\\\\)([\w.-]+)\\)");
        return all;
    }();
    return places;
}

const NamePlaces& places_in_text() {
    static const NamePlaces places = [] {
        NamePlaces all;
        // Prompts of bash, of Red Hat's bash and of zsh; and ssh. A versioned symbol, memcpy@GLIBC_2.14, is none.
        const std::string after_host = R"((?::[~/]|:[^\s:]*[$#]| [^\s\]]+\][$#]| \S+ %| ~|'s password|: Permission))";
        all.emplace_back("HOST", Sureness::sure,
                         (R"(((?:^|[\s(\[])[A-Za-z_][\w.-]*@)([A-Za-z0-9][\w.-]*))" + after_host).c_str());
        all.emplace_back("USER", Sureness::sure,
                         (R"((^|[\s(\[])([A-Za-z_][\w.-]*)@[A-Za-z0-9][\w.-]*)" + after_host).c_str());
        for (const char* expression :
             {R"((\b(?:USER|LOGNAME|USERNAME|SUDO_USER|SLURM_JOB_USER)=["']?|\b(?:e?uid|gid|groups)=\d+\()([\w.-]+))",
              R"(((?i:logged in as)(?: user)?:? +|://wandb\.ai/)([\w.-]*\w))",
              R"(((?i:logged in as):? +[\w.-]+ \()([\w.-]+))", R"((^(?:\(\S+\) )?[\w.-]+:\S+ )([a-z][\w.-]*)\$)",
              R"((\bssh (?:-\S+ (?:\d+ )?)*)([\w.-]+)@)"})
            all.emplace_back("USER", Sureness::sure, expression);
        for (
            const char* expression :
            {R"((_(?:NODELIST|NODENAME|HOST|HOSTNAME|ADDR)=|COMPUTERNAME=|\bssh (?:-\S+ (?:\d+ )?)*[\w.-]+@)([A-Za-z0-9][\w.-]*\w))",
             // The journal in its two forms, and uname.
             R"((^\s*[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d(?:\.\d+)? |^\d{4}-\d\d-\d\dT[\d:.]+[+-][\d:]+ )([A-Za-z][\w.-]+) (?:\S+\[\d+\]|[a-z][\w.-]*):)",
             R"((^\d{4}-\d\d-\d\dT[\d:.]+Z )([A-Za-z][\w.-]+) (?:[a-z][\w.-]*\[\d+\]|kernel):)",
             R"((^\s*Linux )([A-Za-z][\w.-]+) \d+\.\d+\.\d+)", R"((^(?:\(\S+\) )?)([\w.-]+):\S+ [A-Za-z][\w.-]*\$)",
             // NCCL's host:pid:tid, and Slurm.
             R"(()([A-Za-z0-9][\w.-]*):\d+:\d+ \[\d+\] )",
             R"((\b(?:srun: (?:error: )?|slurmstepd-))([A-Za-z][\w.-]*):[ ](?:task|error))",
             R"((\d ON )([A-Za-z][\w.-]*) CANCELLED)", R"(()\b((?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8})\b)",
             R"(()\b((?:[A-Za-z0-9][\w-]*\.)+(?:internal|corp|lan|intranet|localdomain|(?:cluster|corp)\.local|svc))(?:[^\w(.]|$))",
             R"((^|[\s"'(=\[])((?:[A-Za-z0-9][\w-]*\.){3,}(?:edu|gov|ac)(?:\.[a-z]{2})?)\b)",
             R"((\b(?:s3a?|gs|oss|cos|hdfs)://)([\w.-]+))"})
            all.emplace_back("HOST", Sureness::sure, expression);
        for (
            const char* expression :
            {R"((\b(?i:host ?name|host|node ?name|node ?list|nodeid|master_addr)["']? *[:=] *["']?|\bhostname +)([A-Za-z0-9][\w.-]*\w))",
             // The [host:pid] of Open MPI and UCX.
             R"((\[)([A-Za-z][\w.-]*[\d-]\w*|[A-Za-z][\w-]*) ?:\d{3,}(?: *:\d+)?\])",
             R"(((?:\b(?:[Oo]n|[Ff]or|[Ff]rom|[Tt]o) (?:node|host)|\bremote peer|\bNode) ["']?)([A-Za-z][\w.-]*[\d-][\w.-]*\w|[A-Za-z][\w.-]*\d))",
             R"((\b(?i:connect\w* to|listen\w* on) [\[(]?)([A-Za-z][\w.-]*)(?:\]?:|, |<)\d)"})
            all.emplace_back("HOST", Sureness::guess, expression);
        return all;
    }();
    return places;
}

/// A package may well have a folder "media" or "users".
bool is_in_package(std::string_view path_so_far) {
    return contains(path_so_far, "-packages");
}

/// What lies deeper in someone's folder is no other user's: ~/work/venv.
bool is_in_a_home(const Match& match, const Names& names) {
    static const RE2 home(
        R"((?:(?:/(?:home\d?|Users|scratch)/[^/\s:]|~|HOME\b\}?["']*|USER)[^\s:;,=]*|(?i:[a-z]:[\\/]+Users[\\/]+)[^:;"']+)$)",
        RE2::Latin1);
    std::string_view above = match.left.substr(0, match.left.size() - match.lead.size());
    above.remove_prefix(above.size() - std::min<std::size_t>(above.size(), 400));
    return contains(match.lead, "USER") || RE2::PartialMatch(names.mask_known(std::string(above), true), home);
}

bool holds_name(const NamePlace& place, const Match& match, const Names& names) {
    if (place.sureness == Sureness::home)
        return !is_in_package(last_word(match.left)) &&
               !has(Strings{"public", "default", "shared", "all users", "linuxbrew"}, lower(match.value));
    if (is_common_name(match.value))
        return false;
    if (place.sureness == Sureness::sure)
        return true;
    if (std::string_view(place.mask) == "HOST")
        return !is_known_word(match.value);
    const bool is_file = contains(match.value, ".") && !match.right.starts_with('/') && !match.right.starts_with('\\');
    return !is_file && !is_in_package(last_word(match.left)) && !is_in_a_home(match, names);
}

std::string mask_places(std::string text, const NamePlaces& places, const Names& names) {
    for (const NamePlace& place : places) {
        text = rewrite_matches(text, place.pattern, [&](const Match& match) {
            return holds_name(place, match, names) ? place.mask : match.value;
        });
    }
    return text;
}

bool has_slash(std::string_view text) {
    return text.find_first_of("/\\") != std::string_view::npos;
}

std::string package_spelling(const std::string& name) {
    return replace_all(lower(name), "_", "-");
}

}  // namespace

void Names::keep(const std::string& name) {
    kept_.insert(package_spelling(name));
}

bool Names::is_kept(const std::string& name) const {
    return kept_.contains(package_spelling(name)) || is_known_word(name);
}

void Names::add(const std::string& name, const char* mask, Scope reach) {
    if (is_common_name(name) || name.size() > 2048)
        return;
    Known& known = by_start_[lower(name.substr(0, 3))].try_emplace(lower(name), Known{mask, reach}).first->second;
    known.reach = std::max(known.reach, reach);
}

void Names::add_user(const std::string& name) {
    if (!is_common_name(name))
        add(name, "USER", is_kept(name) ? Scope::top_folder : Scope::anywhere);
}

void Names::add_host(const std::string& name) {
    for (const std::string& form : {name, std::string(before(name, "."))}) {
        if (!is_common_name(form) && !is_kept(form))
            add(form, "HOST", Scope::anywhere);
    }
}

void Names::add_secret(const std::string& secret) {
    // A plain word after "password:" is masked there, and may be a part of a sentence elsewhere.
    const bool stands_out = secret.size() >= 12 || (secret.size() >= 6 && !all_of(secret, is_letter));
    if (stands_out && !is_plain_value(secret) && !is_kept(secret))
        add(secret, "SECRET", Scope::anywhere);
}

void Names::learn(const std::string& text) {
    for (const NamePlaces* places : {&places_in_paths(), &places_in_text()}) {
        for (const NamePlace& place : *places) {
            rewrite_matches(text, place.pattern, [&](const Match& match) {
                if (!holds_name(place, match, *this))
                    return "";
                if (std::string_view(place.mask) == "HOST")
                    add_host(match.value);
                else if (place.sureness != Sureness::guess)
                    add_user(match.value);
                else if (!is_kept(match.value))
                    add(match.value, place.mask, Scope::folder);
                return "";
            });
        }
    }
}

const std::pair<const std::string, Names::Known>* Names::known_at(const std::string& text, std::size_t at,
                                                                  bool paths_only) const {
    static const RE2 top(
        R"((?:^|[^\w/\\])(?:[A-Za-z]:|(?:/mnt)?/(?:data|disk|ssd|hdd|nas|raid|stor|mnt|tmp)\w*)[\\/]+$)", RE2::Latin1);
    const auto found = by_start_.find(text.substr(at, 3));
    if (found == by_start_.end())
        return nullptr;
    const std::string lead(last_word(std::string_view(text).substr(0, at)));
    return find_first(found->second, [&](const auto& entry) {
        const auto& [name, known] = entry;
        // Digits and letters next to a name make it another word.
        if (text.compare(at, name.size(), name) != 0 || is_alphanumeric(text[at + name.size()]))
            return false;
        if (known.reach == Scope::anywhere)
            return !paths_only || has_slash(lead);
        const bool is_folder = !lead.empty() && has_slash(lead.substr(lead.size() - 1)) &&
                               has_slash(text.substr(at + name.size(), 1)) && !contains(lead, "://");
        return is_folder && (known.reach == Scope::folder ? !is_in_package(lead) : RE2::PartialMatch(lead, top));
    });
}

std::string Names::mask_known(const std::string& text, bool paths_only) const {
    const std::string haystack = lower(text);
    std::string out;
    for (std::size_t at = 0; at < text.size();) {
        const auto* name = at == 0 || !is_alphanumeric(text[at - 1]) ? known_at(haystack, at, paths_only) : nullptr;
        name != nullptr ? out += name->second.mask : out += text[at];
        at += name != nullptr ? name->first.size() : 1;
    }
    return out;
}

std::string Names::mask(const std::string& text) const {
    return mask_known(mask_places(mask_places(text, places_in_paths(), *this), places_in_text(), *this), false);
}

std::string Names::mask_paths(const std::string& text) const {
    return mask_known(mask_places(text, places_in_paths(), *this), true);
}

}  // namespace triage
