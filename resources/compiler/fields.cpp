#include "resources/compiler/fields.h"

#include <algorithm>

namespace triage {
namespace {

std::string_view text_of(const toml::node& node) {
    if (!node.is_string())
        refuse(node, "a string belongs here");
    return node.as_string()->get();
}

}  // namespace

void refuse(const toml::node& node, const std::string& what) {
    const toml::source_region& place = node.source();
    throw std::runtime_error((place.path ? *place.path : "") + ":" + std::to_string(place.begin.line) + ": " + what);
}

void require_one_of(const toml::node& node, std::string_view name, const Strings& allowed, const std::string& what) {
    if (has(allowed, name))
        return;
    const auto nearest =
        std::ranges::min_element(allowed, {}, [name](const std::string& each) { return edit_distance(name, each); });
    refuse(node, "unknown " + what + " \"" + std::string(name) + "\"" +
                     (nearest != allowed.end() ? "; the nearest is \"" + *nearest + "\"" : ""));
}

Fields::Fields(const toml::node& node) : table_(node.as_table()) {
    if (table_ == nullptr)
        refuse(node, "a table belongs here");
}

const toml::node* Fields::take(std::string_view key) {
    add_unique(taken_, key);
    return table_->get(key);
}

const toml::node& Fields::required(std::string_view key) {
    const toml::node* value = take(key);
    if (value == nullptr)
        refuse(*table_, "\"" + std::string(key) + "\" is missing");
    return *value;
}

std::vector<const toml::node*> Fields::items(std::string_view key) {
    const toml::node* value = take(key);
    std::vector<const toml::node*> found;
    if (value != nullptr && value->is_array()) {
        for (const toml::node& item : *value->as_array())
            found.push_back(&item);
    } else if (value != nullptr) {
        found.push_back(value);
    }
    return found;
}

std::string_view Fields::text(std::string_view key) {
    const toml::node* value = take(key);
    return value != nullptr ? text_of(*value) : "";
}

std::string_view Fields::required_text(std::string_view key) {
    if (text_of(required(key)).empty())
        refuse(required(key), "\"" + std::string(key) + "\" is empty");
    return text(key);
}

std::string_view Fields::one_of(std::string_view key, const Strings& allowed) {
    some_of(key, allowed);
    return text(key);
}

Strings Fields::texts(std::string_view key) {
    Strings found;
    for (const toml::node* item : items(key))
        found.emplace_back(text_of(*item));
    return found;
}

Strings Fields::some_of(std::string_view key, const Strings& allowed) {
    for (const toml::node* item : items(key))
        require_one_of(*item, text_of(*item), allowed, std::string(key));
    return texts(key);
}

Values Fields::values(std::string_view key) {
    Values found;
    each(key, [&found](Fields& inner) {
        for (const auto& entry : *inner.table_)
            found.emplace(entry.first.str(), inner.text(entry.first.str()));
    });
    return found;
}

int Fields::number(std::string_view key, int otherwise) {
    const toml::node* value = take(key);
    if (value != nullptr && (!value->is_integer() || value->value_or(-1) < 0))
        refuse(*value, "a whole number belongs here");
    return value != nullptr ? value->value_or(0) : otherwise;
}

bool Fields::flag(std::string_view key) {
    const toml::node* value = take(key);
    if (value != nullptr && !value->is_boolean())
        refuse(*value, "true or false belongs here");
    return value != nullptr && value->value_or(false);
}

void Fields::finish() const {
    for (const auto& [key, value] : *table_)
        require_one_of(value, key.str(), taken_, "key");
}

}  // namespace triage
