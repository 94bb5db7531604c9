#include "core/base/containers.h"
#include "core/present/renderers.h"

namespace triage {
namespace {

/// Also keeps a tracker from reading @names, #numbers and URLs as its own links.
std::string escaped(std::string_view text) {
    static const Values entities{{"<", "&lt;"}, {">", "&gt;"}, {"&", "&amp;"}, {"@", "@&#8203;"}};
    std::string out;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view c = text.substr(i, 1);
        const bool inside_word =
            i > 0 && i + 1 < text.size() && is_alphanumeric(text[i - 1]) && is_alphanumeric(text[i + 1]);
        if (entities.contains(c))
            out += entities.find(c)->second;
        else if (contains("\\`*[]|#~$!", c) || (c == "_" && !inside_word) || text.substr(i).starts_with("://"))
            out.append("\\").append(c);
        else
            out += c;
    }
    return out;
}

std::string inline_text(const Line& line) {
    std::string out;
    for (const Span& span : line) {
        if (span.link.empty())
            out += escaped(plain_text({span}));
    }
    return std::string(trim(out));
}

std::string fenced(const std::string& script, const std::string& language) {
    const std::string text = replace_all(script, "\n", "\n  ");
    std::string fence = "```";
    while (contains(text, fence))
        fence += '`';
    return "\n  " + fence + language + "\n  " + text + "\n  " + fence + "\n";
}

std::string log_text(const Chapter& log) {
    Strings lines;
    for (const Block& block : log.blocks) {
        if (block.kind == Block::Kind::log_line)
            lines.push_back(block.line.front().text);
    }
    return lines.empty() ? "" : fenced(join(lines, "\n"), "text");
}

std::string table_text(const Block& table) {
    constexpr std::size_t most_rows = 25;
    std::string out = "\n";
    for (std::size_t i = 0; i < std::min(table.rows.size(), most_rows); ++i) {
        for (const Line& cell : table.rows[i])
            out += "| " + inline_text(i == 0 && cell.size() > 1 ? Line{cell[0], {" "}, cell[1]} : cell) + " ";
        out += "|\n";
        if (i == 0)
            out += replace_all(std::string(table.rows[0].size(), '-'), "-", "|---") + "|\n";
    }
    return out +
           (table.rows.size() > most_rows ? "\n… (+" + std::to_string(table.rows.size() - most_rows) + ")\n" : "");
}

std::string block_text(const Block& block, bool with_title = true) {
    if (block.kind == Block::Kind::command)
        return fenced(script_of(block), lower(block.label));
    if (block.kind == Block::Kind::table || block.kind == Block::Kind::heat_map)
        return table_text(block) + "\n";
    const std::string label = trim(block.label).empty() ? "" : "**" + escaped(block.label) + ":** ";
    std::string out = block.kind == Block::Kind::card && !block.detail ? "\n### " + inline_text(block.line) + "\n\n"
                                                                       : "- " + label + inline_text(block.line) + "\n";
    if (!with_title || block.kind == Block::Kind::contrast)
        out.clear();
    const bool whole = !with_title || (block.open && !block.detail);
    for (std::size_t i = 0; i < (whole ? block.children.size() : std::min(block.essential, block.children.size())); ++i)
        out += (block.kind == Block::Kind::group && block.children[i].kind == Block::Kind::paragraph ? "  " : "") +
               block_text(block.children[i]);
    return out;
}

}  // namespace

std::string to_markdown(const Document& document, bool with_log) {
    std::string out = "**" + std::string(status_shape(document.status)) + " " + escaped(document.headline) + "**\n";
    for (const std::string& line : {inline_text(stack_line(document)), escaped(document.context)})
        out += line.empty() ? "" : "\n" + line + "\n";
    for (const Chapter& chapter : document.chapters) {
        std::string body = with_log && chapter.id == "log" ? log_text(chapter) : "";
        for (const Block& block : chapter.blocks) {
            if (block.kind != Block::Kind::node && block.open && (!block.detail || chapter.id == "findings"))
                body += block_text(block, !(document.first_card_leads && block.anchor == "finding-1"));
        }
        if (!body.empty())
            out += "\n## " + escaped(chapter.title) + (body.starts_with('\n') ? "\n" : "\n\n") + body;
    }
    if (!document.notice.empty())
        out += "\n*" + escaped(document.notice) + "*\n";
    // By the first line and this last one, a file is known as ours.
    return out + "\n" + escaped(document.footer) + "\n";
}

}  // namespace triage
