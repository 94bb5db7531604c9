#include <array>

#include "core/base/embedded.h"
#include "core/present/renderers.h"

namespace triage {
namespace {

class HtmlWriter {
public:
    explicit HtmlWriter(const Document& document) : document_(document) {}

    std::string write() {
        out_ = "<!DOCTYPE html>\n<html lang=\"" + language_tag(document_.language) +
               "\">\n<head>\n<meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
               "script-src '" +
               std::string(trim(embedded("report/script.hash"))) +
               "'; base-uri 'none'; form-action 'none'\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>" +
               escape_html(document_.title) + " · GPU Triage</title>\n<style>\n" +
               std::string(embedded("report/style.css")) + "</style>\n</head>\n";
        out_ += "<body data-copy=\"" + words("label.copy") + "\" data-filter=\"" + words("label.filter") +
                "\">\n<header class=\"" + name_of(document_.status) + "\"><p>GPU Triage · " +
                escape_html(document_.title) + "</p><h1>";
        write_line({{document_.status_word, Span::Style::plain, document_.status}, {" " + document_.summary}});
        out_ += "</h1></header>\n<nav>";
        for (const Chapter& chapter : document_.chapters)
            out_ += "<a href=\"#" + chapter.id + "\">" + escape_html(chapter.title) + "</a>";
        out_ += "</nav>\n<main>\n";
        for (const Chapter& chapter : document_.chapters) {
            out_ += "<section id=\"" + chapter.id + "\"><h2>" + escape_html(chapter.title) + "</h2>\n";
            write_blocks(chapter.blocks);
            out_ += "</section>\n";
        }
        out_ += "</main>\n<footer>" + escape_html(document_.footer) + "</footer>\n<script>" +
                std::string(embedded("report/script.js")) + "</script>\n</body>\n</html>\n";
        return std::move(out_);
    }

private:
    std::string words(std::string_view key) const { return escape_html(say(document_.language, key)); }

    void write_line(const Line& line) {
        constexpr std::array tags{"", "strong", "code", "small", "samp"};
        for (const Span& span : line) {
            const std::string tag = tags.at(static_cast<std::size_t>(span.style));
            const bool is_prose = span.style <= Span::Style::strong;
            std::string html = is_prose ? explain_terms(span.text, document_.glossary, "abbr") : escape_html(span.text);
            if (span.status)
                html = "<span class=\"badge " + name_of(*span.status) + "\">" +
                       std::string(status_shape(*span.status)) + " " + html + "</span>";
            if (!tag.empty() && !html.empty())
                html = "<" + tag + ">" + html + "</" + tag + ">";
            out_ += span.link.empty() ? html : "<a href=\"#" + span.link + "\">" + html + "</a>";
        }
    }

    void open(const char* tag, const std::string& classes, const Block& block, const char* more = "") {
        out_ += std::string("<") + tag + " class=\"" + classes + (block.status ? " " + name_of(*block.status) : "") +
                "\"" + (block.anchor.empty() ? "" : " id=\"" + block.anchor + "\"") + more + ">";
    }

    void write_blocks(const std::vector<Block>& blocks) {
        for (const Block& block : blocks) {
            if (block.kind == Block::Kind::table)
                write_table(block);
            else if (block.kind == Block::Kind::card || !block.children.empty())
                write_container(block);
            else
                write_row(block);
        }
    }

    void write_container(const Block& block) {
        const bool card = block.kind == Block::Kind::card;
        const char* fold_class = block.kind == Block::Kind::node ? "node" : "group";
        open(card ? "article" : "details", card ? "card" : fold_class, block, !card && block.open ? " open" : "");
        out_ += card ? "<h3>" : "<summary>";
        write_line(block.line);
        out_ += card ? "</h3>\n" : "</summary>\n";
        write_blocks(block.children);
        out_ += card ? "</article>\n" : "</details>\n";
    }

    void write_row(const Block& block) {
        constexpr std::array classes{"row", "row command", "", "", "row", "node leaf", "row log"};
        open("div", classes.at(static_cast<std::size_t>(block.kind)), block);
        if (!block.label.empty() || block.kind == Block::Kind::command)
            out_ += "<b>" + escape_html(block.label) + "</b>";
        out_ += "<p>";
        write_line(block.line);
        out_ += "</p></div>\n";
    }

    void write_table(const Block& table) {
        out_ += "<div class=\"scroll\"><table>\n";
        for (const auto& row : table.rows) {
            const bool heading = &row == table.rows.data();
            out_ += "<tr>";
            for (const Line& cell : row) {
                out_ += heading ? "<th scope=\"col\">" : "<td>";
                write_line(cell);
                out_ += heading ? "</th>" : "</td>";
            }
            out_ += "</tr>\n";
        }
        out_ += "</table></div>\n";
    }

    const Document& document_;
    std::string out_;
};

}  // namespace

std::string escape_html(std::string_view text) {
    constexpr std::string_view special = "&<>\"'";
    constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    std::string out;
    for (const char c : text) {
        if (const std::size_t index = special.find(c); index != std::string_view::npos)
            out += entities.at(index);
        else
            out += c;
    }
    return out;
}

std::string explain_terms(std::string_view text, const Values& glossary, std::string_view tag) {
    const auto in_word = [](char c) { return is_alphanumeric(c) || c == '_'; };
    std::string out;
    while (!text.empty()) {
        std::size_t length = 1;
        while (length < text.size() && in_word(text[length]) == in_word(text[0]))
            ++length;
        const std::string_view word = text.substr(0, length);
        if (const auto term = glossary.find(word); term != glossary.end())
            out.append("<")
                .append(tag)
                .append(" title=\"")
                .append(escape_html(term->second))
                .append("\">")
                .append(word)
                .append("</")
                .append(tag)
                .append(">");
        else
            out += escape_html(word);
        text.remove_prefix(length);
    }
    return out;
}

std::string to_html(const Document& document) {
    return HtmlWriter(document).write();
}

}  // namespace triage
