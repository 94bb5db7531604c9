#include "core/formats/image/manifests.h"

#include <nlohmann/json.hpp>
#include <set>

#include "core/base/containers.h"
#include "core/base/digest.h"
#include "core/base/failure.h"
#include "core/base/paths.h"
#include "core/base/unicode.h"

namespace triage {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_manifests = 256;
constexpr std::size_t longest_step = 400;

/// Writers give null for what is empty.
const Json& field(const Json& object, const char* name) {
    static const Json none;
    const auto found = object.find(name);
    return found != object.end() ? *found : none;
}

std::string text_of(const Json& value) {
    return value.is_null() ? "" : value.get<std::string>();
}

Strings texts_of(const Json& values) {
    Strings texts;
    for (const Json& value : values)
        texts.push_back(text_of(value));
    return texts;
}

/// Docker names a blob or a configuration after its digest.
std::string digest_in_name(const std::string& file) {
    const std::string name = replace_all(before(paths::name(file), "."), "sha256:", "");
    return name.size() == 64 && name.find_first_not_of("0123456789abcdef") == std::string::npos ? "sha256:" + name : "";
}

/// As in a Dockerfile. The history puts build arguments before the shell, and those may be secrets.
std::string step_of(std::string_view created_by) {
    std::string_view text = trim(before(created_by, " # buildkit"));
    const bool has_arguments = text.starts_with('|') || text.starts_with("RUN |");
    std::string step(text);
    if (contains(text, "#(nop)"))
        step = after(text, "#(nop)");
    else if (has_arguments || text.starts_with("/bin/sh -c ") || text.starts_with("RUN /bin/sh -c "))
        step = "RUN " + std::string(after(text, " -c "));
    return std::string(utf8_prefix(join(words(step), " "), longest_step));
}

class ManifestReader {
public:
    explicit ManifestReader(const ImageFiles& files) : files_(files) {}

    std::vector<ImageEntry> run() {
        try {
            if (files_.has("index.json"))
                follow(parse("index.json", ""), "");
            const bool is_of_use = any_of(images_, [](const ImageEntry& image) { return image.lacks.empty(); });
            if (!is_of_use && files_.has("manifest.json"))
                read_docker_manifest();
        } catch (const Json::exception&) {
            throw Failure("error.image-manifest", {{"path", files_.path}, {"member", current_}});
        }
        if (images_.empty())
            throw Failure("error.image-lacks", {{"path", files_.path}, {"member", lacking_}});
        return std::move(images_);
    }

private:
    Json parse(const std::string& file, const std::string& digest) {
        current_ = file;
        const std::string bytes = files_.read(file);
        if (!digest.empty() && sha256_of(bytes) != digest)
            throw Failure("error.image-digest", {{"path", files_.path}, {"member", file}});
        return Json::parse(bytes);
    }

    std::string blob_of(const Json& descriptor) const {
        const std::string digest = text_of(field(descriptor, "digest"));
        if (digest_in_name(digest) != digest || digest.empty())
            throw Failure("error.image-manifest", {{"path", files_.path}, {"member", current_}});
        return "blobs/sha256/" + std::string(after(digest, ":"));
    }

    /// Indexes nest, and the name stands on the outermost.
    void follow(const Json& index, const std::string& outer_name) {
        for (const Json& descriptor : field(index, "manifests")) {
            const Json& notes = field(descriptor, "annotations");
            const Json& platform = field(descriptor, "platform");
            std::string name = outer_name;
            for (const char* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"})
                name = name.empty() ? text_of(field(notes, key)) : name;
            const std::string file = blob_of(descriptor);
            // BuildKit's attestations pose as images for no system.
            if (text_of(field(platform, "os")) == "unknown" || !seen_.insert(name + " " + file).second)
                continue;
            if (seen_.size() > most_manifests)
                throw Failure("error.image-too-many-manifests",
                              {{"path", files_.path}, {"limit", grouped(most_manifests)}});
            const ImageEntry outline{.name = name,
                                     .system = text_of(field(platform, "os")),
                                     .cpu = text_of(field(platform, "architecture"))};
            if (files_.has(file))
                read_oci_manifest(parse(file, digest_in_name(file)), outline);
            else
                note_absent(outline, file);
        }
    }

    void note_absent(ImageEntry image, const std::string& file) {
        lacking_ = image.lacks = file;
        if (!image.cpu.empty())
            images_.push_back(std::move(image));
    }

    void read_oci_manifest(const Json& manifest, ImageEntry image) {
        if (manifest.contains("manifests")) {
            follow(manifest, image.name);
            return;
        }
        // Signatures and other artifacts refer to the image that they are about.
        if (manifest.contains("subject") || manifest.contains("artifactType"))
            return;
        for (const Json& layer : field(manifest, "layers"))
            image.layers.push_back({blob_of(layer), digest_in_name(blob_of(layer))});
        add_image(std::move(image), blob_of(field(manifest, "config")));
    }

    void read_docker_manifest() {
        const Json manifests = parse("manifest.json", "");
        if (!manifests.is_array() || manifests.size() > most_manifests)
            throw Failure("error.image-manifest", {{"path", files_.path}, {"member", current_}});
        images_.clear();
        for (const Json& manifest : manifests) {
            const Strings tags = texts_of(field(manifest, "RepoTags"));
            ImageEntry image{.name = tags.empty() ? "" : tags.front()};
            for (const std::string& file : texts_of(field(manifest, "Layers")))
                image.layers.push_back({file, digest_in_name(file)});
            add_image(std::move(image), text_of(field(manifest, "Config")));
        }
    }

    void add_image(ImageEntry image, const std::string& config_file) {
        if (!files_.has(config_file)) {
            note_absent(std::move(image), config_file);
            return;
        }
        const Json config = parse(config_file, digest_in_name(config_file));
        const Json& start = field(config, "config");
        image.id = sha256_of(files_.read(config_file));
        image.name = image.name.empty() ? image.id.substr(0, 19) : image.name;
        image.system = text_of(field(config, "os"));
        image.cpu = text_of(field(config, "architecture"));
        image.user = text_of(field(start, "User"));
        image.folder = text_of(field(start, "WorkingDir"));
        image.variables = texts_of(field(start, "Env"));
        image.entry_point = texts_of(field(start, "Entrypoint"));
        image.command = texts_of(field(start, "Cmd"));
        describe_layers(image, config);
        images_.push_back(std::move(image));
    }

    void describe_layers(ImageEntry& image, const Json& config) const {
        const Strings digests = texts_of(field(field(config, "rootfs"), "diff_ids"));
        // Docker 25 wrote manifests that list no layers.
        if (digests.size() > image.layers.size())
            image.lacks = digests[image.layers.size()];
        else if (digests.size() < image.layers.size())
            throw Failure("error.image-manifest", {{"path", files_.path}, {"member", current_}});
        for (std::size_t i = 0; i < image.layers.size(); ++i) {
            image.layers[i].unpacked_digest = digests[i];
            if (image.lacks.empty() && !files_.has(image.layers[i].file))
                image.lacks = image.layers[i].file;
        }
        std::size_t layer = 0;
        for (const Json& entry : field(config, "history")) {
            image.steps.push_back(step_of(text_of(field(entry, "created_by"))));
            if (field(entry, "empty_layer") != true && layer < image.layers.size())
                image.layers[layer++].step = image.steps.back();
        }
    }

    const ImageFiles& files_;
    std::vector<ImageEntry> images_;
    std::set<std::string> seen_;
    std::string current_;
    std::string lacking_ = "manifest.json";
};

}  // namespace

std::vector<ImageEntry> read_manifests(const ImageFiles& files) {
    return ManifestReader(files).run();
}

}  // namespace triage
