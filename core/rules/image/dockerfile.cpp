#include "core/rules/image/dockerfile.h"

#include "core/base/containers.h"
#include "core/base/paths.h"
#include "core/fixes/commands.h"

namespace triage {
namespace {

/// A line break ends an instruction even inside quotes.
bool fits_one_line(std::string_view text) {
    return all_of(text, [](char c) { return static_cast<unsigned char>(c) >= ' '; });
}

/// ENV reads quotes and ${NAME:+word} as sh does, but runs no command.
std::string instruction_for(const std::string& command) {
    if (command.starts_with("export "))
        return contains(command, "$(") ? "" : "ENV " + command.substr(7);
    if (command.starts_with("unset "))
        return "ENV " + command.substr(6) + "=";
    // Debian's and Ubuntu's own Python refuses pip without this.
    const bool on_system_python = command.starts_with("/usr/bin/python") && contains(command, " -m pip ");
    return (on_system_python ? "RUN PIP_BREAK_SYSTEM_PACKAGES=1 " : "RUN ") + command;
}

bool is_for_the_build(const Command& command) {
    return command.shell == Shell::dockerfile ||
           (!command.text.starts_with('-') && !command.text.starts_with("docker "));
}

void write_as_dockerfile(const ContainerImage& image, Fix& fix) {
    // Compiler settings belong to a step further up, and not to a new last one.
    if (fix.action.key == "fix.rebuild" || fix.commands.empty() || !all_of(fix.commands, is_for_the_build))
        return;
    Strings lines;
    for (const Command& command : fix.commands)
        lines.push_back(command.shell == Shell::dockerfile
                            ? command.text
                            : instruction_for(replace_all(command.text, image.root, "")));
    const std::string user(before(image.user, ":"));
    if (!has(Strings{"", "0", "root"}, user) &&
        any_of(lines, [](const std::string& line) { return line.starts_with("RUN "); })) {
        lines.insert(lines.begin(), "USER root");
        lines.push_back("USER " + image.user);
    }
    fix.commands.clear();
    if (has(lines, "") || !all_of(lines, fits_one_line))
        return;
    for (const std::string& line : lines)
        fix.commands.push_back({Shell::dockerfile, line});
    if (!lines.front().starts_with("FROM "))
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

Command docker_run_step(const Strings& words) {
    return {Shell::dockerfile, "RUN " + command_line(Platform::gnu_linux, words).front().text};
}

Command docker_remove_step(const Strings& files) {
    Strings words{"rm", "-f"};
    for (const std::string& file : files)
        add_unique(words, file);
    return docker_run_step(words);
}

Fix variable_in_image(const char* action, const std::string& name, const std::string& value) {
    const bool is_plain = quote_sh(replace_all(value, ",", "")) == replace_all(value, ",", "");
    return {.action = {action},
            .commands = {{Shell::dockerfile, "ENV " + name + "=" + (is_plain ? value : quote_sh(value))}},
            .environment = {{name, value}}};
}

Fix variable_at_start(const char* action, const std::string& name, const std::string& value) {
    return {.action = {action},
            .commands = command_line(Platform::gnu_linux, {"docker", "run", "--gpus", "all", "-e", name + "=" + value}),
            .environment = {{name, value}}};
}

void adapt_to_image(const Case& c, Finding& finding) {
    const ContainerImage& image = c.facts.image;
    name_layer(image, finding);
    const std::string path = value_of(finding.values, "path");
    // Whatever leads to a stub, without that name for it the loader goes on to the host's driver.
    if (is_kind(finding, "cuda.no-driver/stub") && path.starts_with(image.root))
        finding.fixes.insert(finding.fixes.begin(),
                             {{"fix.remove-stub"}, {docker_remove_step({path.substr(image.root.size())})}});
    for (Fix& fix : finding.fixes) {
        write_as_dockerfile(image, fix);
        for (Command& command : fix.commands) {
            if (command.text.starts_with("docker run "))
                command.text += " " + quote_sh(image.name.starts_with('-') ? image.id : image.name);
        }
    }
    for (Finding& consequence : finding.consequences)
        adapt_to_image(c, consequence);
}

}  // namespace triage
