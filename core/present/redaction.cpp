#include "core/present/redaction.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/model/json.h"

namespace triage {
namespace {

/// These hold our own words, which scripts and the catalogue must still find.
bool is_our_own(std::string_view field) {
    return has(
        std::initializer_list<std::string_view>{"id", "key", "reason", "rule", "format", "weight", "change", "blamed"},
        field);
}

/// Masking these wherever they stand would garble the report and protect nobody.
bool is_common_word(const std::string& name) {
    static const Strings common{"root",   "user",      "admin", "ubuntu", "debian", "nvidia", "cuda",
                                "gpu",    "localhost", "test",  "app",    "lib",    "bin",    "usr",
                                "opt",    "tmp",       "home",  "linux",  "python", "public", "default",
                                "driver", "runner",    "build", "work",   "dev",    "host",   "torch"};
    return name.size() < 3 || has(common, lower(name)) || all_of(name, is_digit);
}

const RE2& home_pattern() {
    static const RE2 pattern(
        R"(((?i:/home\d?/|/Users/))([^/\s:;'"]+)|((?i:[a-z]:\\+Users\\+))([^\\/:;'"]+\\|[^\\/\s:;'"]+))", RE2::Latin1);
    return pattern;
}

/// Digits and letters next to a name make it another word.
std::string mask_word(const std::string& text, const std::string& word, std::string_view mask) {
    const std::string haystack = lower(text);
    const std::string needle = lower(word);
    std::string out;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = haystack.find(needle, at)) != std::string::npos; at += needle.size()) {
        if ((at == 0 || !is_alphanumeric(text[at - 1])) && !is_alphanumeric(text.c_str()[at + needle.size()])) {
            out.append(text, done, at - done).append(mask);
            done = at + needle.size();
        }
    }
    return out.append(text, done);
}

class Redactor {
public:
    explicit Redactor(const Identity& identity)
        : users_(identity.users), hosts_{identity.host, std::string(before(identity.host, "."))} {
        users_.emplace_back(paths::name(identity.home));
    }

    void learn(std::string_view field, const std::string& text) {
        static const RE2 prompt(R"((?:^|[\s(\[])([a-z_][\w.-]*)@([\w.-]+)[: ][~/\w])", RE2::Latin1);
        static const RE2 host(
            R"((?:(?i:host ?name|for host): ?|^\s*[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d |^\s*Linux )([A-Za-z][\w.-]+) ?(?:\S+:|\d+\.\d+\.\d+|$))",
            RE2::Latin1);
        if (field == "host")
            append(hosts_, {text, std::string(before(text, "."))});
        std::string posix;
        std::string windows;
        for (re2::StringPiece rest(text);
             may_hold_home(text) && RE2::FindAndConsume(&rest, home_pattern(), nullptr, &posix, nullptr, &windows);)
            add_unique(users_, posix + std::string(before(windows, "\\")));
        if (std::string user, machine; field == "text" && RE2::PartialMatch(text, prompt, &user, &machine)) {
            add_unique(users_, user);
            add_unique(hosts_, machine);
        } else if (field == "text" && RE2::PartialMatch(text, host, &machine)) {
            add_unique(hosts_, machine);
        }
    }

    void finish_learning() {
        for (Strings* names : {&users_, &hosts_}) {
            std::erase_if(*names, is_common_word);
            std::stable_sort(names->begin(), names->end(),
                             [](const auto& a, const auto& b) { return a.size() > b.size(); });
            names->resize(std::min<std::size_t>(names->size(), 64));
        }
    }

    std::string mask(std::string_view field, std::string text) const {
        static const RE2 uuid(
            R"([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b(GPU-|MIG-)[0-9a-f]{8}[0-9a-f-]*)", RE2::Latin1);
        static const RE2 serial(R"(((?i:serial(?: ?number| no\.?)?|序列号) *[:=] *)[\w-]+)", RE2::Latin1);
        if (field == "host")
            return "HOST";
        if (contains(text, "-"))
            RE2::GlobalReplace(&text, uuid, "\\1UUID");
        if (field == "text")
            RE2::GlobalReplace(&text, serial, "\\1SERIAL");
        if (may_hold_home(text)) {
            static const RE2 spaced(R"(((?i:[a-z]:\\+Users\\+))[^\\/:;'"]+\\)", RE2::Latin1);
            static const RE2 plain(R"(((?i:/home\d?/|/Users/|[a-z]:\\+Users\\+))[^\\/\s:;'"]+)", RE2::Latin1);
            RE2::GlobalReplace(&text, spaced, "\\1USER\\\\");
            RE2::GlobalReplace(&text, plain, "\\1USER");
        }
        for (const std::string& host : hosts_)
            text = mask_word(text, host, "HOST");
        for (const std::string& user : users_)
            text = mask_word(text, user, "USER");
        return text;
    }

private:
    static bool may_hold_home(std::string_view text) {
        return contains(text, "home") || contains(text, "sers") || contains(text, "SERS");
    }

    Strings users_;
    Strings hosts_;
};

}  // namespace

Report redacted(const Report& report, const Identity& identity) {
    Redactor redactor(identity);
    rewrite_strings(report, [&](std::string_view field, const std::string& text) {
        redactor.learn(field, text);
        return std::string();
    });
    redactor.finish_learning();
    return rewrite_strings(report, [&](std::string_view field, const std::string& text) {
        return is_our_own(field) ? text : redactor.mask(field, text);
    });
}

}  // namespace triage
