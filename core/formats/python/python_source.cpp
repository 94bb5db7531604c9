#include "core/formats/python/python_source.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "core/base/containers.h"

namespace triage {
namespace {

constexpr std::size_t longest_identifier = 260;

/// A logical line: Python joins lines inside brackets and after a backslash.
struct Statement {
    std::size_t indent = 0;
    std::string code;  ///< Without comments and string literals.
};

std::string with_wildcards(std::string_view literal) {
    std::string result;
    int depth = 0;
    for (const char c : literal) {
        if ((c == '{' || c == '[') && depth++ == 0)
            result += '*';
        else if ((c == '}' || c == ']') && depth > 0)
            --depth;
        else if (depth == 0)
            result += c;
    }
    return replace_all(result, "%s", "*");
}

constexpr auto is_punctuation = [] {
    std::array<bool, 256> table{};
    for (const char c : std::string_view("\"'#\\\r\n()[]{}"))
        table.at(static_cast<unsigned char>(c)) = true;
    return table;
}();

/// Whether a character neither opens nor ends anything.
constexpr auto is_plain = [](char c) { return !is_punctuation[static_cast<unsigned char>(c)]; };

class Statements {
public:
    /// `literals` may be null.
    Statements(std::string_view text, Strings* literals) : rest_(text), literals_(literals) {}

    bool next(Statement& statement) {
        statement.code.clear();
        while (statement.code.empty() && !rest_.empty()) {
            statement.indent = std::min(rest_.find_first_not_of(" \t"), rest_.size());
            rest_.remove_prefix(statement.indent);
            read_code(statement.code);
        }
        return !statement.code.empty();
    }

private:
    void read_code(std::string& code) {
        for (int depth = 0; !rest_.empty();) {
            const char c = rest_.front();
            if (is_plain(c)) {
                const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_plain) - rest_.begin());
                code += rest_.substr(0, length);
                rest_.remove_prefix(length);
            } else if (c == '"' || c == '\'') {
                skip_literal();
            } else if (c == '#') {
                rest_.remove_prefix(before(rest_, "\n").size());
            } else if (c == '\\') {
                rest_ = after(rest_, "\n");
            } else {
                rest_.remove_prefix(1);
                if (c == '\n' && depth <= 0)
                    return;
                depth += static_cast<int>(c == '(' || c == '[' || c == '{') -
                         static_cast<int>(c == ')' || c == ']' || c == '}');
                if (c != '\r')
                    code += c;
            }
        }
    }

    void skip_literal() {
        const bool triple = rest_.starts_with(R"(""")") || rest_.starts_with("'''");
        const std::string_view quote = rest_.substr(0, triple ? 3 : 1);
        std::size_t end = quote.size();
        while (end < rest_.size() && (triple || rest_[end] != '\n') &&
               (rest_[end] != quote[0] || !rest_.substr(end).starts_with(quote)))
            end += rest_[end] == '\\' ? 2U : 1U;
        const std::string_view literal = rest_.substr(quote.size(), end - quote.size());
        if (literals_ != nullptr && !triple && !literal.empty() && literal.size() <= longest_identifier &&
            (!contains(literal, " ") || literal.substr(1).starts_with(":")))
            literals_->push_back(with_wildcards(literal));
        const bool is_closed = end < rest_.size() && rest_[end] != '\n';
        rest_.remove_prefix(std::min(end + (is_closed ? quote.size() : 0), rest_.size()));
    }

    std::string_view rest_;
    Strings* literals_;
};

std::string_view first_word(std::string_view code) {
    const auto* end = std::ranges::find_if_not(code, [](char c) { return is_alphanumeric(c) || c == '_'; });
    return code.substr(0, static_cast<std::size_t>(end - code.begin()));
}

/// A library that cannot be loaded raises ImportError or OSError, never ModuleNotFoundError.
When after_handler(std::string_view handler) {
    const std::string_view caught = trim(before(after(handler, "except"), ":"));
    if (caught.empty() || contains(caught, "ImportError") || contains(caught, "OSError") ||
        contains(caught, "Exception"))
        return When::guarded;
    // This one lets a module be absent, but not one that is there and does not load.
    return contains(caught, "ModuleNotFoundError") ? When::conditional : When::always;
}

/// Follows the indentation to know when each import runs.
class ImportReader {
public:
    explicit ImportReader(PythonSource& source) : imports_(source.imports), attributes_(source.attributes) {}

    void read(std::size_t indent, std::string_view code) {
        const std::string_view word = first_word(code);
        const Block ended = close_blocks(indent);
        const Block outer = blocks_.empty() ? Block() : blocks_.back();
        Block block{indent, outer.when, outer.never};
        if (outer.when == When::always && !outer.never && !is_in_try() && word != "import" && word != "from")
            read_attributes(code);
        if (word == "try") {
            block.first_tried = imports_.size();
        } else if (word == "except") {
            block.first_tried = ended.first_tried;
            block.end_tried = ended.end_tried;
            block.is_handler = true;
            block.leaves = after_handler(code);
            block.when = std::max(outer.when, When::conditional);
        } else if (word == "with" && contains(code, "suppress(")) {
            block.when = std::max(outer.when, after_handler("except " + std::string(after(code, "suppress("))));
        } else if (word == "def" || word == "async") {
            block.when = std::max(outer.when, When::later);
        } else if (word == "if" || word == "elif" || word == "else" || word == "for" || word == "while") {
            block.when = std::max(outer.when, When::conditional);
            block.never = outer.never || (contains(code, "TYPE_CHECKING") && !contains(code, "not ")) ||
                          code.starts_with("if __name__");
        } else if (word != "class" && word != "with" && word != "finally") {
            return read_simple(code, outer);
        }
        blocks_.push_back(block);
        // A one-line body.
        if (word != "def" && word != "async")
            read_simple(after(code, ":"), block);
    }

    void finish() { close_blocks(0); }

private:
    struct Block {
        std::size_t indent = 0;
        When when = When::always;
        bool never = false;
        std::size_t first_tried = SIZE_MAX;  ///< Of a `try` and its handlers: the imports in its body.
        std::size_t end_tried = 0;
        bool is_handler = false;
        When leaves = When::always;  ///< What a handler makes of the imports that it guards.
    };

    /// Returns the outermost one that ended.
    Block close_blocks(std::size_t indent) {
        Block ended;
        for (; !blocks_.empty() && blocks_.back().indent >= indent; blocks_.pop_back()) {
            ended = blocks_.back();
            ended.end_tried = ended.is_handler ? ended.end_tried : imports_.size();
            for (std::size_t i = ended.first_tried; ended.leaves != When::always && i < ended.end_tried; ++i)
                imports_[i].when = std::max(imports_[i].when, ended.leaves);
        }
        return ended;
    }

    bool is_in_try() const {
        return any_of(blocks_, [](const Block& each) { return each.first_tried != SIZE_MAX; });
    }

    /// A function's defaults and annotations are evaluated with its `def`. What may cut evaluation short is left out.
    void read_attributes(std::string_view code) {
        if (modules_.empty() || !contains(code, ".") || (has_lazy_annotations_ && contains(code, ":")) ||
            any_of(std::array{"if ", "lambda", " or ", " and ", "try:", "for "},
                   [code](const char* word) { return contains(code, word); }))
            return;
        for (const std::string& term : words(code, " \t\n()[]{},:=|@*+-/<>")) {
            const auto module = modules_.find(before(term, "."));
            // What a file sets, it may use afterwards.
            if (module != modules_.end() && code.starts_with(term) && contains(code, "="))
                modules_.erase(module);
            else if (module != modules_.end() && contains(term, "."))
                add_unique(attributes_, module->second + "." + std::string(first_word(after(term, "."))));
        }
    }

    void note_modules(std::string_view list) {
        for (const std::string& entry : words(list, ",")) {
            if (const Strings parts = words(entry, " "); !parts.empty() && !contains(entry, "."))
                modules_[parts.back()] = parts.front();
        }
    }

    void read_simple(std::string_view code, const Block& block) {
        for (; !code.empty() && !block.never; code = after(code, ";")) {
            const std::string_view statement = trim(before(code, ";"));
            const std::string_view word = first_word(statement);
            if (word == "import") {
                if (block.when == When::always && !is_in_try())
                    note_modules(statement.substr(word.size()));
                for (std::string& module : listed_names(statement.substr(word.size())))
                    imports_.push_back({.module = std::move(module), .when = block.when});
            } else if (word == "from") {
                const std::string_view source = trim(before(statement.substr(word.size()), " import"));
                has_lazy_annotations_ = has_lazy_annotations_ || source == "__future__";
                const std::size_t dots = std::min(source.find_first_not_of('.'), source.size());
                imports_.push_back({static_cast<int>(dots), std::string(source.substr(dots)),
                                    listed_names(after(statement, " import")), block.when});
            } else if (word == "raise") {
                // Only one that the handler is sure to reach passes the failure on for certain.
                for (Block& open : blocks_) {
                    if (block.when != When::later || open.when == When::later)
                        open.leaves =
                            std::min(open.leaves, block.indent == open.indent ? When::always : When::conditional);
                }
            }
        }
    }

    static Strings listed_names(std::string_view list) {
        Strings names = words(list, ",()");
        for (std::string& name : names)
            name.resize(before(name, " ").size());
        return names;
    }

    std::vector<PythonImport>& imports_;
    Strings& attributes_;
    std::vector<Block> blocks_;
    std::map<std::string, std::string, std::less<>> modules_;  ///< By the name that the file gives each.
    bool has_lazy_annotations_ = false;
};

}  // namespace

PythonSource read_python_source(std::string_view text) {
    static const Strings loaders{"CDLL", "WinDLL", "LoadLibrary", "load_library", "dlopen"};
    const auto calls = [text](std::string_view name) {
        // A plain search stops at each first letter, which is quick only for a capital.
        return name.front() < 'a'
                   ? contains(text, name)
                   : std::search(text.begin(), text.end(),
                                 std::boyer_moore_horspool_searcher(name.begin(), name.end())) != text.end();
    };
    PythonSource source{.adds_folders = calls("add_dll_directory"),
                        .uses_pathfinder = calls("load_nvidia_dynamic_lib")};
    source.loads_libraries = source.adds_folders || source.uses_pathfinder || any_of(loaders, calls);
    if (text.starts_with("\xEF\xBB\xBF"))
        text.remove_prefix(3);
    Statements statements(text, source.loads_libraries ? &source.strings : nullptr);
    ImportReader reader(source);
    for (Statement statement; statements.next(statement);)
        reader.read(statement.indent, statement.code);
    reader.finish();
    return source;
}

bool spells_all_names(std::string_view source) {
    // Hugging Face's lazy modules have only what their table spells, unless they fill it from their folders.
    const bool has_table = contains(source, "_import_structure = {") && contains(source, "_LazyModule(") &&
                           !contains(source, "define_import_structure");
    const bool makes_up_names = any_of(Strings{"import *", "sys.modules", "meta_path", "globals()", "locals()",
                                               "setattr(", "exec(", "__path__", "__dict__", "lazy_loader"},
                                       [source](const std::string& sign) { return contains(source, sign); });
    return (has_table || !makes_up_names) && !contains(source, "def __getattr__");
}

}  // namespace triage
