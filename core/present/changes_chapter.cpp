#include "core/base/containers.h"
#include "core/present/composer.h"

namespace triage {
namespace {

Line change_line(const Composer& c, const Change& change) {
    Line line{c.strong(change.what)};
    if (change.from || change.to)
        line.push_back(
            c.code("  " + (change.from ? *change.from + " → " : "") + change.to.value_or(c.words("changes.gone"))));
    if (change.involvement != Involvement::unknown) {
        const std::string words = c.words("involvement." + name_of(change.involvement));
        append(line, {c.plain("  "),
                      change.involvement > Involvement::loaded ? c.badge(Status::warning, words) : c.faint(words)});
    }
    return line;
}

Block entry_block(const Composer& c, std::vector<Change> changes) {
    constexpr std::size_t most_shown = 6;
    std::ranges::stable_sort(
        changes, {}, [](const Change& each) { return std::pair(-static_cast<int>(each.involvement), !each.from); });
    const Change& first = changes.front();
    const std::string time =
        first.when.empty() ? c.words("changes.undated") : replace_all(first.when.substr(0, 16), "T", " ") + " UTC";
    Line title{c.strong(time), c.plain("  " + c.words("change-kind." + name_of(first.kind)))};
    if (first.kind == ChangeKind::boot)
        return c.paragraph(title);
    Composer::Blocks lines;
    for (const Change& change : changes)
        lines.push_back(c.paragraph(change_line(c, change)));
    if (changes.size() > 1)
        title.push_back(c.faint(" (" + std::to_string(changes.size()) + ")"));
    Block group = c.group(std::move(title), std::move(lines), changes.size() <= most_shown);
    group.essential = most_shown;
    return group;
}

}  // namespace

Composer::Blocks changes_chapter(const Composer& c) {
    const Report& report = c.report;
    Composer::Blocks blocks;
    for (auto first = report.changes.begin(); first != report.changes.end();) {
        const auto end = std::find_if(first, report.changes.end(),
                                      [&first](const Change& each) { return each.entry != first->entry; });
        blocks.push_back(entry_block(c, {first, end}));
        // Beside a failure, what has nothing to do with it would push the answer off the screen.
        blocks.back().detail = report.kind != ReportKind::changes && std::all_of(first, end, [](const Change& each) {
                                   return each.involvement <= Involvement::none;
                               });
        first = end;
    }
    if (!report.history.last_worked.empty() && report.kind != ReportKind::changes)
        blocks.push_back(c.paragraph(
            {c.strong(replace_all(report.history.last_worked.substr(0, 16), "T", " ") + " UTC"), c.plain("  "),
             c.badge(Status::ok, c.words(blocks.empty() ? "changes.none-since" : "changes.worked"))}));
    for (const Message& note : report.history.notes)
        blocks.push_back(c.paragraph({c.plain(note.text)}));
    return blocks;
}

}  // namespace triage
