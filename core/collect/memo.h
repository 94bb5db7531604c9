#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace triage {

/// Computes each key's value once, however many threads ask. Values stay where they are.
template <class Key, class Value>
class Memo {
public:
    template <class Compute>
    const Value& get(const Key& key, Compute compute) {
        std::unique_lock map_lock(mutex_);
        Slot& slot = slots_[key];
        map_lock.unlock();
        const std::lock_guard slot_lock(slot.mutex);
        if (!slot.ready) {
            slot.value = compute();
            slot.ready = true;
        }
        return slot.value;
    }

private:
    struct Slot {
        std::mutex mutex;
        bool ready = false;
        Value value{};
    };

    std::mutex mutex_;
    std::map<Key, Slot> slots_;
};

}  // namespace triage
