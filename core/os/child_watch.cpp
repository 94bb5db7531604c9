#include "core/os/child_watch.h"

namespace triage::os {

ChildEnd watch_child(const ChildOrder& order, const Progress& progress, const std::function<ChildNews()>& next) {
    using Clock = std::chrono::steady_clock;
    ChildEnd end;
    for (auto last_heard = Clock::now(); end.kind == ChildEnd::Kind::dismissed;) {
        const ChildNews news = next();
        end.output += news.output.substr(0, most_child_output - end.output.size());
        if (!order.listen(news.channel))
            break;
        if (progress.cancelled())
            end.kind = ChildEnd::Kind::cancelled;
        else if (!news.channel.empty())
            last_heard = Clock::now();
        else if (news.died)
            end.kind = ChildEnd::Kind::died;
        else if (Clock::now() - last_heard > order.longest_silence)
            end.kind = ChildEnd::Kind::silent;
    }
    return end;
}

}  // namespace triage::os
