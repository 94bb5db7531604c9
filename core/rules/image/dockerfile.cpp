#include "core/rules/image/dockerfile.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/spell.h"
#include "core/model/json.h"

namespace triage {
namespace {

void send_to_dockerfile(const ContainerImage& image, Fix& fix) {
    if (fix.steps.empty() || !all_of(fix.steps, fits_dockerfile))
        return;
    fix.place = {Platform::gnu_linux, true, image.user};
    for (Step& step : fix.steps)
        step = rewrite_strings(
            step, [&image](std::string_view, const std::string& text) { return replace_all(text, image.root, ""); });
    const auto* first = std::get_if<EditProject>(&fix.steps.front());
    if ((first == nullptr || first->edit != ProjectEdit::base_image) && !spell(fix.steps, fix.place).empty())
        fix.side_effect = {"side-effect.dockerfile"};
}

void name_layer(const ContainerImage& image, Finding& finding) {
    for (const char* name : {"path", "file"}) {
        const std::string path = value_of(finding.values, name);
        const auto found = image.layer_of.find(path);
        if (found == image.layer_of.end() || found->second < 0)
            continue;
        const ImageLayer& layer = image.layers.at(static_cast<std::size_t>(found->second));
        add_values(
            finding,
            {{"layer", std::to_string(found->second + 1)}, {"layer_digest", layer.digest}, {"step", layer.step}});
        finding.evidence.push_back(
            {{"evidence.layer", {{"copy", path.substr(image.root.size())}, {"id", layer.digest.substr(0, 19)}}}});
        return;
    }
}

}  // namespace

Steps removal_of(const Strings& files) {
    Strings distinct;
    for (const std::string& file : files)
        add_unique(distinct, file);
    Steps steps;
    for (const std::string& file : distinct)
        steps.emplace_back(MoveFile{.from = file, .edit = FileEdit::remove});
    return steps;
}

Fix variable_at_start(const char* action, const ContainerImage& image, const std::string& name,
                      const std::string& value) {
    const bool name_will_do = !image.name.empty() && !image.name.starts_with('-');
    const std::string& reference = name_will_do ? image.name : image.id;
    return {{action}, {SetVariable{.name = name, .value = value, .image = reference.empty() ? "IMAGE" : reference}}};
}

void adapt_to_image(const Case& c, Finding& finding) {
    const ContainerImage& image = c.facts.image;
    name_layer(image, finding);
    const std::string path = value_of(finding.values, "path");
    // Whatever leads to a stub, without that name for it the loader goes on to the host's driver.
    if (is_kind(finding, "cuda.no-driver/stub") && path.starts_with(image.root))
        finding.fixes.insert(finding.fixes.begin(),
                             {{"fix.remove-stub"}, removal_of({path.substr(image.root.size())})});
    for (Fix& fix : finding.fixes)
        send_to_dockerfile(image, fix);
    for (Finding& consequence : finding.consequences)
        adapt_to_image(c, consequence);
}

}  // namespace triage
