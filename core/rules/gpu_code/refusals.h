#pragma once

#include "core/knowledge/image_choice.h"
#include "core/model/findings.h"

namespace triage {

/// GPU code that a driver refuses, whether that was foreseen from a file, tried, or told by a log.
struct RefusedCode {
    int code = load_code::no_binary;
    std::vector<Image> images;  ///< Empty if they are not known.
    int ptx_version = 0;        ///< Of the PTX that was too new; zero if it is not known.
    std::string library;
    Version toolkit;                   ///< The release that built it.
    const Package* package = nullptr;  ///< The one that it belongs to, if another build of that would help.
};

/// Gives a finding the kind that says why, and the fixes.
void explain_refusal(const Case& c, Finding& finding, const RefusedCode& refused, const Target& target);

/// The same for code whose file is not at hand, from what is known of the program.
void explain_unseen_refusal(const Case& c, Finding& finding, const CodeRefusal& refusal, const Target& target);

}  // namespace triage
