#pragma once

#include <string>
#include <vector>

#include "core/base/enum_names.h"
#include "core/base/failure.h"
#include "core/base/shell.h"
#include "core/model/gpu_code.h"

namespace triage {

/// A sentence by its catalogue key. Inside a finding it may also use the finding's values.
struct Message {
    std::string key;
    Values values;
    std::string text;  ///< Filled in for display. Kept from a saved report if the key is no longer known.

    explicit operator bool() const { return !key.empty(); }
};

TRIAGE_ENUM(Severity, error, warning, info)
TRIAGE_ENUM(Confidence, measured, derived, suspected)

struct Command {
    Shell shell = Shell::any;
    std::string text;
    /// In place of a text: the package that it would have fetched, which nothing vouches for. The guard takes it out.
    std::string withheld;
};

struct Evidence {
    Message message;
    int line = 0;         ///< Of the log, from 1.
    std::string library;  ///< Name of the tree node.
    std::string device;
};

/// What a fix would leave on the target, so that it can be held against what is there. It is not saved.
struct Effect {
    Platform system = Platform::unknown;  ///< The only one on which the step exists.
    std::string driver;
    std::string library;  ///< Installed by itself, outside any package manager of Python.
    std::string package;
    std::string package_version;
    std::string cuda;           ///< The release that the new build is for; a major alone leaves the minor open.
    std::vector<Image> images;  ///< The GPU code in the new build.
};

struct Fix {
    Message action;
    std::vector<Command> commands;  ///< The same step in each of the target's shells.
    Message side_effect;
    bool simulated = false;  ///< The load was simulated again with this change, and passed.
    Values environment;      ///< The variables after the change, where that is all it takes.
    Effect effect;
};

struct Finding {
    std::string id;
    Severity severity = Severity::error;
    Confidence confidence = Confidence::derived;
    std::string title;  ///< Title and cause are the catalogue's for the id and values.reason.
    std::string cause;
    Values values;
    std::vector<Evidence> evidence;
    std::vector<Message> remarks;  ///< Red herrings, and what will fail next.
    std::vector<Fix> fixes;        ///< The first is recommended.
    Fix verify;
    int count = 1;           ///< How often this was seen.
    bool undecided = false;  ///< It names what could not be read or understood, which leaves the answer unknown.
    std::vector<Finding> consequences;
};

TRIAGE_ENUM(CheckState, passed, failed, skipped, crashed)

/// Something that was looked at, or could not be.
struct Check {
    Message subject;
    CheckState state = CheckState::passed;
    Message reason;
};

}  // namespace triage
