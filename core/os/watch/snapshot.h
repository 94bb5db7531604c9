#pragma once

#include "core/base/call_stack.h"
#include "core/base/failure.h"
#include "core/base/text.h"

namespace triage::os {

/// What the keeper saw of one thread at one moment. The kind of event says which facts it has.
struct Snapshot {
    Values facts;
    CallStack stack;

    std::int64_t number(const char* name) const;
    std::string text(const char* name) const;

    std::string encoded() const;
    static Snapshot decode(std::string_view bytes);
};

}  // namespace triage::os
