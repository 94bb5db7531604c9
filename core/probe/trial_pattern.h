#pragma once

#include <cstdint>
#include <vector>

#include "core/model/machine.h"

namespace triage {

/// Whether the `fill` kernel of resources/kernels wrote what it should.
inline Outcome check_fill(const std::vector<std::uint32_t>& output, std::uint32_t salt) {
    std::uint32_t expected = salt;
    for (const std::uint32_t value : output) {
        if (value != expected)
            return Outcome::wrong;
        expected += 2654435761U;
    }
    return Outcome::passed;
}

}  // namespace triage
