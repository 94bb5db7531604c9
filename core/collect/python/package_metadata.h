#pragma once

#include <optional>
#include <string>
#include <vector>

#include <map>
#include "core/base/requirement.h"
#include "core/collect/files/file_names.h"
#include "core/loader/file_system.h"
#include "core/model/python.h"

namespace triage {

/// An installed pip or conda package, as its metadata describes it.
struct Distribution {
    std::string name;  ///< Canonical.
    std::string version;
    std::string installer;
    Strings binaries;  ///< Relative to `site`, or to the conda environment.
    std::vector<Requirement> requirements;
    std::string record;  ///< The path of pip's list of its files, with the hash and size of each.
    std::string site;    ///< The folder that holds its metadata.
    Strings top_names;   ///< What it put into `site`: folders, modules and .pth files.
    Provenance origin;
    std::map<std::string, int, std::less<>> source_counts;  ///< How many .py files it recorded under each of those.
    bool from_poetry = false;
    bool names_installer = false;  ///< An egg does not, whoever installed it.
    std::string
        channel;  ///< Of a conda package, whose `top_names` are the __init__.py files at the top of site-packages.
};

/// One line of a RECORD.
struct RecordedFile {
    std::string_view path;
    std::optional<std::int64_t> size;
};

/// The result points into the text.
std::vector<RecordedFile> parse_record(std::string_view text);

bool is_site_packages(FileSystem& files, const std::string& folder);
/// From .dist-info and .egg-info.
std::vector<Distribution> read_distributions(FileSystem& files, const std::string& site_packages);
/// Only those that may have to do with a GPU, as a list of files can be megabytes long.
std::vector<Distribution> read_conda_packages(FileSystem& files, const std::string& environment);
/// All of them, from the names of their records.
std::map<std::string, CondaPackage, std::less<>> list_conda_packages(FileSystem& files, const std::string& environment);
/// The dependencies in an unpacked conda package.
Strings read_conda_requirements(FileSystem& files, const std::string& folder);

/// Of a path below site-packages. The sources there are not counted.
bool is_among_headers(std::string_view path);

}  // namespace triage
