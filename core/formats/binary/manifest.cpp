#include "core/formats/binary/manifest.h"

#include <pugixml.hpp>

namespace triage {
namespace {

/// Manifests use namespace prefixes freely.
std::vector<pugi::xml_node> children(const pugi::xml_node& parent, std::string_view local_name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node& child : parent.children()) {
        const std::string_view name = child.name();
        if (name.substr(name.find(':') + 1) == local_name)
            found.push_back(child);
    }
    return found;
}

}  // namespace

Manifest read_manifest(std::string_view xml) {
    Manifest manifest;
    pugi::xml_document document;
    if (xml.empty() || !document.load_buffer(xml.data(), xml.size()))
        return manifest;
    for (const pugi::xml_node& file : children(document.document_element(), "file"))
        manifest.files.emplace_back(file.attribute("name").value());
    for (const pugi::xml_node& dependency : children(document.document_element(), "dependency")) {
        if (dependency.attribute("optional").as_bool())
            continue;
        for (const pugi::xml_node& assembly : children(dependency, "dependentAssembly")) {
            for (const pugi::xml_node& identity : children(assembly, "assemblyIdentity")) {
                manifest.dependencies.push_back({identity.attribute("name").value(),
                                                 identity.attribute("version").value(),
                                                 identity.attribute("publicKeyToken").value()});
            }
        }
    }
    return manifest;
}

}  // namespace triage
