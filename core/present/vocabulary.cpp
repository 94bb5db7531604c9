#include "core/present/vocabulary.h"

#include <algorithm>

#include "core/base/embedded.h"
#include "core/knowledge/knowledge.h"

namespace triage {
namespace {

/// As package indexes compare names.
std::string comparable_word(std::string_view text) {
    std::string word = lower(text);
    std::ranges::replace(word, '_', '-');
    return word;
}

}  // namespace

bool is_known_word(std::string_view word) {
    static const std::string known = [] {
        std::string all = "\n";
        for (const EmbeddedFile& file : embedded_files()) {
            if (file.name.starts_with("tables/"))
                all.append(comparable_word(file.bytes)).append("\n");
        }
        for (const auto& [key, sentences] : records().sentences) {
            for (const Sentence& sentence : sentences)
                all.append(comparable_word(key)).append(" ").append(comparable_word(sentence.english)).append("\n");
        }
        for (const PackageRecord& package : records().packages) {
            for (const Strings& names :
                 {Strings{package.name, package.source.package}, package.other_names, package.modules})
                all.append(comparable_word(join(names, " "))).append("\n");
        }
        return all + join(records().applications, " ") + " " + join(records().installable, " ") + "\n";
    }();
    const std::string wanted = comparable_word(word);
    for (std::size_t at = wanted.empty() ? std::string::npos : known.find(wanted, 1); at != std::string::npos;
         at = known.find(wanted, at + 1)) {
        if (!is_alphanumeric(known[at - 1]) && !is_alphanumeric(known[at + wanted.size()]))
            return true;
    }
    return false;
}

}  // namespace triage
