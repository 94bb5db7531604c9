#pragma once

#include "core/os/process.h"

namespace triage::os {

struct ChildNews {
    bool died = false;  ///< Noted before the pipes were read, so that no last word is lost.
    std::string output;
    std::string channel;
};

/// The part of run_child that both systems share. `next` waits briefly, and returns what has happened since.
ChildEnd watch_child(const ChildOrder& order, const Progress& progress, const std::function<ChildNews()>& next);

}  // namespace triage::os
