#include "core/present/shared_commands.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/spell.h"
#include "core/present/addresses.h"
#include "core/present/matches.h"
#include "core/present/secrets.h"

namespace triage {
namespace {

/// A folder's name at the start of a path, and not in the middle of a longer one.
RE2 home_pattern(const std::string& home) {
    const bool windows = paths::has_drive(home);
    const std::string name = RE2::QuoteMeta(paths::with_slashes(home));
    return {R"(((?:^|[\s"'=:;,]|\s-[IL])))" +
                (windows ? "((?i:" + replace_all(name, "\\/", R"([\\/])") + "))" : "(" + name + ")") +
                R"((?:[\\/"';:$ ]|$))",
            RE2::Latin1};
}

/// Only a path can tell of the user in what we wrote ourselves.
std::string masked_words(const std::string& text, const Names& names) {
    static const RE2 url(R"re(^(.*?)([a-z][a-z+]*[^e]://[^\s"']*))re", RE2::Latin1);
    std::string out;
    re2::StringPiece rest(text);
    for (std::string plain, address; RE2::Consume(&rest, url, &plain, &address);)
        out += names.mask_paths(mask_addresses(plain, true)) + mask_url_secrets(address);
    return out + names.mask_paths(mask_addresses(std::string(rest), true));
}

Step masked_step(const Step& step, const Names& names, const Rewrite& mask) {
    const auto* project = std::get_if<EditProject>(&step);
    const bool is_users_own =
        std::holds_alternative<Manual>(step) || (project != nullptr && project->edit == ProjectEdit::base_image);
    return rewrite_strings(step, [&](std::string_view field, const std::string& text) {
        if (field == "name" || field == "cuda" || field == "driver" || field == "installer" ||
            (field == "requirement" && !contains(text, "/") && !contains(text, "\\")))
            return text;
        return is_users_own || field == "image" || field == "was" ? mask(field, text) : masked_words(text, names);
    });
}

}  // namespace

std::vector<Command> share_steps(Steps& steps, const Place& place, const std::string& home, const Names& names,
                                 const Rewrite& mask) {
    // It keeps the home folder's place while the rest is masked, and ends as a path in it would start.
    static const std::string mark = "\x01~";
    const bool marks_home = !home.empty() && names.mask_paths(home + "/") != home + "/" &&
                            paths::has_drive(home) == (place.platform == Platform::windows);
    Steps to_spell;
    for (Step& step : steps) {
        const Step marked = rewrite_strings(step, [&](std::string_view field, const std::string& text) {
            // A script and a line of source have quoting of their own.
            if (!marks_home || field == "script" || field == "text" || !contains_ignoring_case(text, paths::name(home)))
                return text;
            return rewrite_matches(text, home_pattern(home), [](const Match&) { return mark; });
        });
        to_spell.push_back(masked_step(marked, names, mask));
        step = masked_step(step, names, mask);
    }
    return spell(to_spell, place, marks_home ? mark : "");
}

std::vector<Command> shared_commands(std::vector<Command> commands, const Names& names) {
    // Such text may repeat the user's own command, so it is also searched for secrets.
    for (Command& command : commands)
        command.text = masked_words(names.mask_known(mask_secrets(command.text), true), names);
    return commands;
}

Strings masks_in(const std::vector<Command>& commands) {
    // Not $USER, a Dockerfile's USER, or a part of a variable's name.
    static const RE2 mask(R"([^$A-Za-z0-9](USER|HOST|SECRET|HIDDEN|EMAIL|IP|UUID|SERIAL)(?:[^A-Za-z0-9_=]|_[a-z]|$))");
    Strings masks;
    for (const Command& command : commands) {
        re2::StringPiece rest(command.text);
        for (std::string word; RE2::FindAndConsume(&rest, mask, &word);)
            add_unique(masks, word);
    }
    return masks;
}

}  // namespace triage
