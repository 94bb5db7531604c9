#include <algorithm>
#include <array>

#include "core/base/containers.h"
#include "core/base/unicode.h"
#include "core/present/renderers.h"

namespace triage {
namespace {

constexpr std::size_t label_width = 14;

std::string padded(const std::string& text, std::size_t shown_width, std::size_t width) {
    return text + std::string(width > shown_width ? width - shown_width : 1, ' ');
}

/// Links lead nowhere in a terminal, so those that are only a "show" are left out.
Line without_links(Line line) {
    std::erase_if(line, [](const Span& span) { return !span.link.empty() && span.style == Span::Style::plain; });
    while (!line.empty() && trim(line.back().text).empty() && !line.back().status)
        line.pop_back();
    return line;
}

class TerminalWriter {
public:
    explicit TerminalWriter(const TerminalStyle& style) : style_(style) {}

    std::string write(const Document& document) {
        wrap({{document.status_word, Span::Style::strong, document.status},
              {"  "},
              {document.summary, Span::Style::strong}},
             "", "  ", 2);
        for (const Chapter& chapter : document.chapters) {
            if (!any_of(chapter.blocks, [this](const Block& block) { return shows(block); }))
                continue;
            out_ += "\n" + paint({chapter.title, Span::Style::strong}) + "\n";
            write_blocks(chapter.blocks, "  ");
        }
        if (folded_)
            out_ += "\n" + paint({say(document.language, "label.folded"), Span::Style::faint}) + "\n";
        return std::move(out_);
    }

private:
    bool shows(const Block& block) const {
        return style_.verbose || !block.detail || (block.kind == Block::Kind::card && block.status);
    }

    std::string paint(const Span& span) const {
        constexpr std::array status_codes{"32", "36", "35", "33", "31"};
        constexpr std::array style_codes{"", "1", "", "2", "36"};
        std::string text = plain_text({span});
        const std::string code = span.status
                                     ? std::string("1;") + status_codes.at(static_cast<std::size_t>(*span.status))
                                     : style_codes.at(static_cast<std::size_t>(span.style));
        return style_.colour && !code.empty() && !text.empty() ? "\x1b[" + code + "m" + text + "\x1b[0m" : text;
    }

    std::string paint_line(const Line& line) const {
        std::string text;
        for (const Span& span : line)
            text += paint(span);
        return text;
    }

    /// Breaks after spaces, and between Chinese characters. `column` is where both indents end.
    void wrap(const Line& line, const std::string& first_indent, const std::string& indent, std::size_t column) {
        out_ += first_indent;
        const std::size_t margin = column;
        for (const Span& span : without_links(line)) {
            Span piece{.style = span.style, .status = span.status};
            for (std::string_view rest = span.text; !rest.empty();) {
                const std::string_view word = take_word(rest);
                if (style_.width > margin + 20 && column + display_width(word) > style_.width && column > margin &&
                    !span.status) {
                    out_ += paint(piece) + "\n" + indent;
                    piece.text.clear();
                    column = margin;
                }
                piece.text += word;
                column += display_width(word);
            }
            out_ += paint(piece);
            column += span.status ? 2U : 0U;
        }
        out_ += '\n';
    }

    static std::string_view take_word(std::string_view& text) {
        const std::string_view all = text;
        for (char32_t c = 0; !text.empty() && c != ' ' && c < 0x2E80;)
            c = take_character(text);
        return all.substr(0, all.size() - text.size());
    }

    void write_blocks(const std::vector<Block>& blocks, const std::string& indent) {
        for (const Block& block : blocks) {
            if (shows(block))
                write_block(block, indent, &block == blocks.data());
        }
    }

    void write_block(const Block& block, const std::string& indent, bool first) {
        const std::string hanging = indent + std::string(block.label.empty() ? 0 : label_width, ' ');
        const std::string labelled = indent + (block.label.empty() ? ""
                                                                   : padded(paint({block.label, Span::Style::faint}),
                                                                            display_width(block.label), label_width));
        switch (block.kind) {
            case Block::Kind::command:
                out_ += indent + std::string(label_width + 2, ' ') +
                        paint({plain_text(block.line), Span::Style::strong}) +
                        (block.label.empty() || block.label == "sh"
                             ? ""
                             : paint({"   (" + block.label + ")", Span::Style::faint})) +
                        "\n";
                break;
            case Block::Kind::table:
                write_table(block, indent);
                break;
            case Block::Kind::node:
                write_node(block, indent, indent);
                break;
            case Block::Kind::card:
            case Block::Kind::group:
                out_ += block.kind == Block::Kind::card && !first && (style_.verbose || !block.detail) ? "\n" : "";
                write_fold(block, indent);
                break;
            default:
                wrap(block.line, labelled, hanging, display_width(hanging));
        }
    }

    void write_fold(const Block& block, const std::string& indent) {
        const bool open = style_.verbose || (block.open && !block.detail);
        Line title = without_links(block.line);
        if (!open && block.kind == Block::Kind::group)
            title.push_back({" …", Span::Style::faint});
        wrap(title, indent, indent + "  ", display_width(indent) + 2);
        if (open)
            write_blocks(block.children, indent + "  ");
        folded_ = folded_ || !open;
    }

    void write_node(const Block& node, const std::string& branch, const std::string& trunk) {
        out_ += branch + paint_line(without_links(node.line)) + "\n";
        std::vector<const Block*> children;
        for (const Block& child : node.children) {
            if (shows(child))
                children.push_back(&child);
        }
        for (const Block* child : children) {
            const bool last = child == children.back();
            if (child->kind == Block::Kind::node)
                write_node(*child, trunk + (last ? "└─ " : "├─ "), trunk + (last ? "   " : "│  "));
            else
                write_blocks(child->children, trunk + (last ? "   " : "│  "));
        }
    }

    void write_table(const Block& table, const std::string& indent) {
        std::vector<std::vector<Line>> rows = table.rows;
        // The faint half of a heading, such as a generation's name, does not fit a terminal.
        for (Line& heading : rows.front()) {
            heading.resize(std::min<std::size_t>(heading.size(), 1));
            for (Span& span : heading)
                span.style = Span::Style::faint;
        }
        std::vector<std::size_t> widths;
        for (const auto& row : rows) {
            widths.resize(std::max(widths.size(), row.size()));
            for (std::size_t i = 0; i < row.size(); ++i)
                widths[i] = std::max(widths[i], display_width(plain_text(row[i])) + 2);
        }
        for (const auto& row : rows) {
            std::string text;
            for (std::size_t i = 0; i < row.size(); ++i)
                text += padded(paint_line(row[i]), display_width(plain_text(row[i])), widths[i]);
            out_ += indent + text.erase(text.find_last_not_of(' ') + 1) + "\n";
        }
    }

    const TerminalStyle& style_;
    std::string out_;
    bool folded_ = false;
};

}  // namespace

std::string to_terminal(const Document& document, const TerminalStyle& style) {
    return TerminalWriter(style).write(document);
}

}  // namespace triage
