#include "core/base/containers.h"
#include "core/present/composer.h"

namespace triage {

Composer::Blocks run_chapter(const Composer& c) {
    const Run& run = c.report.run;
    if (!run)
        return {};
    const Values ending{
        {"code", std::to_string(run.exit_code)}, {"signal", run.signal}, {"seconds", decimal(run.seconds, 1)}};
    Strings quoted;
    for (const std::string& word : run.command)
        quoted.push_back(contains(word, " ") || word.empty() ? quote_sh(word) : word);
    Composer::Blocks blocks{c.paragraph({c.code(join(quoted, " "))}, c.words("run.command")),
                            c.paragraph({c.code(run.folder)}, c.words("run.folder")),
                            c.paragraph({c.plain(c.words("run.ending", ending))}, c.words("run.ended"))};
    blocks[1].detail = true;
    Block missed = c.table({"library", "file"});
    for (const FailedSearch& search : run.not_found) {
        if (search.harmless)
            missed.rows.push_back({{c.code(search.library)}, {c.code(search.program)}});
    }
    Block loaded = c.table({"path"});
    for (const std::string& path : run.loaded)
        loaded.rows.push_back({{c.code(path)}});
    for (const auto& [key, table] : {std::pair("run.loaded", &loaded), {"run.done-without", &missed}}) {
        if (table->rows.size() > 1)
            blocks.push_back(
                c.group({c.plain(c.words(key, {{"count", std::to_string(table->rows.size() - 1)}}))}, {*table}, false));
    }
    return blocks;
}

}  // namespace triage
