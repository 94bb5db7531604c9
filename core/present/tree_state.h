#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/report.h"

namespace triage {

/// How one node of a dependency tree is marked.
struct NodeState {
    Status status = Status::ok;
    std::string word;  ///< Key under "node".
    bool trouble_below = false;
    std::vector<const LoadFault*> faults;

    bool leads_to_trouble() const { return trouble_below || status >= Status::warning; }
};

/// The marks of a file and of each of its libraries.
class TreeState {
public:
    TreeState(const Report& report, const FileReport& file);

    /// -1 is the file itself.
    const NodeState& at(int library) const { return nodes_.at(static_cast<std::size_t>(library) + 1); }

private:
    std::vector<NodeState> nodes_;
};

}  // namespace triage
