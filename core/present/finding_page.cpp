#include "core/present/finding_page.h"

#include "core/base/containers.h"
#include "core/knowledge/knowledge.h"
#include "core/present/composer.h"

namespace triage {
namespace {

/// The wording that needs the fewest values, with a gap for each.
std::string in_general(Language language, const std::string& key) {
    const Sentences sentences = value_of(records().sentences, key);
    if (sentences.empty())
        return {};
    // What holds only for one application or installer would mislead everybody else.
    const Condition& when = sentences.back().when;
    if (!when.application.empty() || !when.route.empty() || !when.package.empty() || !when.setting.empty())
        return {};
    std::string_view rest = language == Language::chinese ? sentences.back().chinese : sentences.back().english;
    std::string text;
    for (; contains(rest, "{"); rest = after(rest, "}"))
        text += std::string(before(rest, "{")) + "‹" +
                replace_all(before(before(after(rest, "{"), "}"), "@"), "_", " ") + "›";
    return text.append(rest);
}

std::string fix_of(const Composer& c, const std::string& kind) {
    // Where the fix is worked out for each machine, the manual has a general one.
    const std::string remedy = in_general(c.language, kind + ".usual-fix");
    return remedy.empty() ? in_general(c.language, kind + ".fix") : remedy;
}

void add_kind(const Composer& c, const std::string& kind, Composer::Blocks& cards) {
    const std::string title = in_general(c.language, kind + ".title");
    const std::string fix = fix_of(c, kind);
    Block card{
        .kind = Block::Kind::card,
        .line = {c.strong(title.empty() ? in_general(c.language, std::string(before(kind, "/")) + ".title") : title)}};
    for (const auto& [text, label] : {std::pair(in_general(c.language, kind + ".cause"), "page.cause"),
                                      {fix, "page.fix"},
                                      {in_general(c.language, kind + ".other-fix"), "page.other-fix"}}) {
        if (!text.empty())
            card.children.push_back(c.paragraph({c.plain(text)}, c.words(label)));
    }
    // A reason with neither title nor fix of its own is one more cause of the first kind.
    if (!cards.empty() && title.empty() && fix.empty()) {
        Composer::Blocks& first = cards.front().children;
        const auto place = std::ranges::find(first, c.words("page.fix"), &Block::label);
        first.insert(place, card.children.begin(), card.children.end());
    } else if (!card.children.empty() || (cards.empty() && !plain_text(card.line).empty())) {
        cards.push_back(std::move(card));
    }
}

}  // namespace

Strings finding_ids() {
    Strings ids;
    for (const FaultRecord& fault : records().faults)
        add_unique(ids, std::string(before(fault.kind, "/")));
    return ids;
}

Strings usual_messages(const std::string& id) {
    constexpr std::size_t most = 8;
    constexpr std::size_t longest = 200;
    const FaultRecord* fault = fault_record(id);
    Strings messages = fault != nullptr ? fault->searched : Strings();
    // The message of the general kind is the one that most people have.
    for (const bool general : {true, false}) {
        for (const LogPattern& pattern : records().patterns) {
            const std::string_view example = pattern.wordings.front().example;
            if (pattern.role == PatternRole::signature && before(pattern.name, "/") == id &&
                (pattern.name == id) == general && pattern.weight != Weight::harmless && example.size() <= longest &&
                example.find_first_of("\n\t") == std::string_view::npos && messages.size() < most)
                add_unique(messages, trim(example));
        }
    }
    return messages;
}

Document finding_page(const std::string& id, Language language) {
    const Report none;
    const Composer c{none, language};
    Chapter messages{"messages", c.words("page.messages")};
    for (const std::string& message : usual_messages(id))
        messages.blocks.push_back(c.paragraph({c.code(message)}));
    Chapter kinds{"findings", c.words("page.causes")};
    for (const FaultRecord& fault : records().faults) {
        if (before(fault.kind, "/") == id)
            add_kind(c, fault.kind, kinds.blocks);
    }
    if (kinds.blocks.empty())
        throw Failure("error.no-such-finding", {{"name", id}});
    Document page{
        .language = language,
        .title = id,
        .context = id,
        .status = Status::info,
        .status_word = c.words("status.info"),
        .headline = plain_text(messages.blocks.empty() ? kinds.blocks.at(0).line : messages.blocks.front().line),
        .footer = c.words("page.footer")};
    if (messages.blocks.size() > 1)
        page.chapters.push_back(std::move(messages));
    page.chapters.push_back(std::move(kinds));
    return page;
}

}  // namespace triage
