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

std::string fenced(const Block& command) {
    const std::string text = plain_text(command.line);
    std::string fence = "```";
    while (contains(text, fence))
        fence += '`';
    return "\n  " + fence + lower(command.label) + "\n  " + text + "\n  " + fence + "\n";
}

std::string table_text(const Block& table) {
    constexpr std::size_t most_rows = 25;
    std::string out = "\n";
    for (std::size_t i = 0; i < std::min(table.rows.size(), most_rows); ++i) {
        for (const Line& cell : table.rows[i])
            out += "| " + inline_text(cell) + " ";
        out += "|\n";
        if (i == 0)
            out += replace_all(std::string(table.rows[0].size(), '-'), "-", "|---") + "|\n";
    }
    return out +
           (table.rows.size() > most_rows ? "\n… (+" + std::to_string(table.rows.size() - most_rows) + ")\n" : "");
}

std::string block_text(const Block& block) {
    if (block.kind == Block::Kind::command)
        return fenced(block);
    if (block.kind == Block::Kind::table)
        return table_text(block);
    const std::string label = trim(block.label).empty() ? "" : "**" + escaped(block.label) + ":** ";
    std::string out = block.kind == Block::Kind::card ? "\n### " + inline_text(block.line) + "\n\n"
                                                      : "- " + label + inline_text(block.line) + "\n";
    for (const Block& child :
         block.open && !block.detail && block.kind == Block::Kind::card ? block.children : std::vector<Block>())
        out += block_text(child);
    return out;
}

}  // namespace

std::string to_markdown(const Document& document) {
    std::string out = "**" + std::string(status_shape(document.status)) + " " + escaped(document.summary) + "**\n";
    for (const Chapter& chapter : document.chapters) {
        std::string body;
        for (const Block& block : chapter.blocks) {
            if (block.kind != Block::Kind::node && block.open && (!block.detail || chapter.id == "findings"))
                body += block_text(block);
        }
        if (!body.empty())
            out += "\n## " + escaped(chapter.title) + (body.starts_with('\n') ? "\n" : "\n\n") + body;
    }
    return out + "\n" + escaped(document.footer) + "\n";
}

}  // namespace triage
