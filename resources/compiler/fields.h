#pragma once

#include <toml++/toml.h>

#include <set>
#include <stdexcept>

#include "core/base/containers.h"
#include "core/knowledge/records.h"

namespace triage {

/// Says "file:line: what", as compilers do.
[[noreturn]] void refuse(const toml::node& node, const std::string& what);
/// Refuses a name that is not among those allowed, with the nearest that is.
void require_one_of(const toml::node& node, std::string_view name, const Strings& allowed, const std::string& what);

template <class Enum>
Strings names_of_enum() {
    return words(replace_all(enumerator_list(Enum{}), "_", "-"), ", ");
}

/// A TOML table, whose keys are taken one by one. A key that nobody asks for is misspelt.
class Fields {
public:
    explicit Fields(const toml::node& node);

    const toml::node& node() const { return *table_; }
    /// Null if it is absent.
    const toml::node* take(std::string_view key);
    const toml::node& required(std::string_view key);

    std::string_view text(std::string_view key);
    std::string_view required_text(std::string_view key);
    std::string_view one_of(std::string_view key, const Strings& allowed);
    /// A list, or a single string.
    Strings texts(std::string_view key);
    Strings some_of(std::string_view key, const Strings& allowed);
    Values values(std::string_view key);
    int number(std::string_view key, int otherwise);
    bool flag(std::string_view key);

    template <class Enum>
    std::vector<Enum> enumerators(std::string_view key) {
        std::vector<Enum> found;
        for (const std::string& name : some_of(key, names_of_enum<Enum>()))
            found.push_back(enum_named<Enum>(name).value());
        return found;
    }

    /// Calls `read` for the table under the key, or for each of a list of them.
    template <class Read>
    void each(std::string_view key, Read read) {
        for (const toml::node* item : items(key)) {
            Fields fields(*item);
            read(fields);
            fields.finish();
        }
    }

    /// Refuses the keys that were not taken.
    void finish() const;

private:
    std::vector<const toml::node*> items(std::string_view key);

    const toml::table* table_;
    Strings taken_;
};

}  // namespace triage
