#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/report.h"
#include "core/present/catalogue.h"

/// The one layout that the terminal, HTML, Markdown and the window all draw.
/// Its text is printable, but not escaped for any of them.
namespace triage {

struct Span {
    enum class Style { plain, strong, code, faint, bar };

    std::string text;
    Style style = Style::plain;
    std::optional<Status> status;  ///< Draws the status's shape before the text, and colours both.
    std::string link;              ///< An anchor.
};

using Line = std::vector<Span>;

struct Block {
    enum class Kind {
        paragraph,
        command,  ///< `label` is the shell.
        table,    ///< The first row is the heading.
        card,     ///< A finding: `line` is its title.
        group,    ///< Folds its children under `line`.
        node,     ///< A library in a tree.
        log_line  ///< `label` is the number.
    };

    Kind kind = Kind::paragraph;
    std::string label;
    Line line;
    std::vector<std::vector<Line>> rows;
    std::vector<Block> children;
    std::string anchor;
    std::optional<Status> status;
    bool open = true;
    bool detail = false;  ///< Left out of short forms.
};

struct Chapter {
    std::string id;
    std::string title;
    std::vector<Block> blocks;
};

struct Document {
    Language language = Language::english;
    std::string title;
    Status status = Status::ok;
    std::string status_word;
    std::string summary;
    std::string footer;
    std::vector<Chapter> chapters;
    Values glossary;  ///< Terms that explain themselves on hover.
};

/// Takes a report that has been localised to the same language.
Document make_document(const Report& report, Language language);

std::string_view status_shape(Status status);
Status status_of(Severity severity);
Status status_of(Result result);
std::string plain_text(const Line& line);

std::string library_anchor(std::string_view name);
/// Its name, and where it is from if the report has another of that name.
std::string library_label(const Report& report, const GpuLibrary& library);
std::string line_anchor(int line);

}  // namespace triage
