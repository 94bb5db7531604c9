#include "core/base/containers.h"
#include "core/present/composer.h"

namespace triage {

Composer::Blocks plan_chapter(const Composer& c) {
    const Plan& plan = c.report.plan;
    if (plan.commands.empty())
        return {};
    Composer::Blocks blocks{{.kind = Block::Kind::fix,
                             .label = c.words("chapter.plan"),
                             .line = {c.plain(c.words("plan.paste"))},
                             .children = command_blocks(c, plan.commands)}};
    for (const Message& note : plan.notes)
        blocks.push_back(c.paragraph({c.plain(note.text)}));
    if (!plan.pypi_commands.empty())
        blocks.push_back(c.paragraph({c.plain(c.words("plan.from-pypi-alone"))}));
    append(blocks, command_blocks(c, plan.pypi_commands));
    Block table = c.table({"package", "version", "built-cuda", "known-from"});
    for (const PlannedPackage& package : plan.packages) {
        if (!package.version.empty())
            table.rows.push_back({{c.code(package.name)},
                                  {c.plain(package.version)},
                                  {c.plain(package.cuda)},
                                  {c.plain(c.words("known." + package.known_from))}});
    }
    if (table.rows.size() > 1)
        blocks.push_back(table);
    blocks.push_back(c.paragraph({c.faint(c.words("plan.date", {{"date", plan.tables_date}}))}));
    return blocks;
}

}  // namespace triage
