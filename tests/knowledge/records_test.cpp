#include "core/knowledge/knowledge.h"
#include "core/knowledge/record_pack.h"
#include "tests/support/harness.h"

namespace triage::test {
namespace {

const std::string known_records =
    "[[package]]\nname = 'frame'\ntraits = ['hosts-extensions']\n"
    "[[application]]\nname = 'server'\nwordings = [{ match = 'a', source = 'b', example = 'a' }]\n"
    "option = [{ name = '--old', until = '1.0', source = 'args.py' }, { name = '--new', since = '1.0', source = "
    "'args.py' }]\n";

const std::string sound_record =
    "[[fault]]\nkind = 'cuda.full'\ntitle = { en = 'Full: {gpu}', zh = '{gpu}' }\n"
    "[[fault.fix]]\nwhen = { application = 'server', system = 'linux' }\ntext = { en = 'a', zh = 'a' }\n"
    "steps = [{ arguments = ['--old'] }]\n"
    "[[fault.fix]]\nwhen = { application = 'server' }\ntext = { en = 'b', zh = 'b' }\n"
    "steps = [{ arguments = ['--new'] }, { install = 'frame', how = ['upgrade'] }]\n"
    "[[fault.signature]]\nweight = 'decisive'\nwordings = [{ match = 'full', source = 'b', example = 'full' }]\n";

struct Compiled {
    std::string errors;
    std::string pack;
};

Compiled compiled(const Strings& paths) {
    const Scratch scratch;
    Strings arguments{scratch.path("pack")};
    append(arguments, paths);
    const Finished done = run_program(RECORD_COMPILER, arguments);
    return {done.errors, done.status == 0 ? read_file(scratch.path("pack")) : ""};
}

Compiled compiled_text(const std::string& record) {
    const Scratch scratch;
    return compiled({scratch.write("known.toml", known_records), scratch.write("new.toml", record)});
}

}  // namespace

class RecordsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (std::string_view(RECORD_COMPILER).empty())
            QSKIP("a cross build compiles its records on the machine that builds");
    }

    void what_is_misspelt_is_refused_with_its_place_and_the_nearest_name() {
        for (const auto& [right, wrong, said] :
             {std::tuple("title =", "titel =", "new.toml:3: unknown key \"titel\"; the nearest is \"title\""),
              {"system = 'linux'", "sytem = 'linux'", "the nearest is \"system\""},
              {"'linux'", "'Linux'", "unknown system"},
              {"application = 'server',", "application = 'sever',", "the nearest is \"server\""},
              {"['--old']", "['--odl']", "unknown option of server"},
              {"install =", "instal =", "the nearest is \"install\""},
              {"'upgrade'", "'update'", "unknown how"},
              {"'decisive'", "'decisiv'", "unknown weight"},
              {"[[fault.signature]]", "[[fault.signatures]]", "the nearest is \"signature\""},
              {"zh = '{gpu}'", "zh = '{card}'", "different {values}"},
              {", zh = 'b'", "", "\"zh\" is missing"},
              {"source = 'b', ", "", "\"source\" is missing"},
              {"'cuda.full'", "'cuda.ful/reason'", "unknown id"},
              {"weight = 'decisive'", "when = { says = ['rocm'] }", "unknown says"},
              {"kind = ", "kind ", "new.toml:2: "}}) {
            const Compiled result = compiled_text(replace_all(sound_record, right, wrong));
            VERIFY_CONTAINS(result.errors, said);
            QVERIFY(result.pack.empty());
        }
    }

    void a_fix_holds_for_the_releases_that_take_its_options() {
        const Compiled result = compiled_text(sound_record);
        COMPARE_TEXT(result.errors, "");
        const Records all = RecordPack(result.pack).all();
        for (const auto& [release, option] : Values{{"0.9.2", "--old"}, {"1.0", "--new"}, {"", "--new"}}) {
            const FixRecord* fix =
                fix_that_holds(all.faults.at(0).fix, {{"application", "server"}, {"application_version", release}});
            QVERIFY(fix != nullptr);
            COMPARE_TEXT(fix->steps.at(0).words.at(0), option);
        }
        QVERIFY(fix_that_holds(all.faults[0].fix,
                               {{"application", "server"}, {"application_version", "0.9"}, {"system", "windows"}}) ==
                nullptr);
    }

    void the_worked_example_for_contributors_is_a_whole_fault() {
        Strings paths;
        for (const char* folder : {"applications", "faults", "logs", "packages", "text"})
            append(paths, files_in(source_path("../resources/" + std::string(folder))));
        const Scratch scratch;
        const std::string guide = read_file(source_path("../CONTRIBUTING.md"));
        paths.push_back(scratch.write("example.toml", before(after(guide, "```toml\n"), "```")));
        const Compiled result = compiled(paths);
        COMPARE_TEXT(result.errors, "");
        const Records all = RecordPack(result.pack).all();
        QCOMPARE(all.faults.size(), records().faults.size() + 1);
        QCOMPARE(all.patterns.size(), records().patterns.size() + 1);
    }
};

TRIAGE_TEST(RecordsTest)

}  // namespace triage::test

#include "records_test.moc"
