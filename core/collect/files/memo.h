#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

namespace triage {

/// Computes each key's value once, however many threads ask. Values stay where they are.
template <class Key, class Value, class Hash = std::hash<Key>>
class Memo {
public:
    template <class Compute>
    const Value& get(const Key& key, Compute compute) {
        Slot& slot = slot_of(key);
        if (!slot.ready.load(std::memory_order_acquire)) {
            const std::lock_guard lock(slot.mutex);
            if (!slot.ready) {
                slot.value = compute();
                slot.ready = true;
            }
        }
        return slot.value;
    }

private:
    struct Slot {
        explicit Slot(Key own) : key(std::move(own)) {}

        Key key;
        std::mutex mutex;
        std::atomic<bool> ready = false;
        Value value{};
    };

    /// Threads that ask for different keys seldom wait for each other.
    struct Shard {
        std::mutex mutex;
        std::unordered_multimap<std::size_t, Slot> by_hash;
    };

    /// Most keys are long paths, so each is hashed once.
    Slot& slot_of(const Key& key) {
        const std::size_t hash = Hash()(key);
        Shard& shard = shards_[hash % shards_.size()];
        const std::lock_guard lock(shard.mutex);
        for (auto entry = shard.by_hash.find(hash); entry != shard.by_hash.end() && entry->first == hash; ++entry) {
            if (entry->second.key == key)
                return entry->second;
        }
        return shard.by_hash.emplace(hash, key)->second;
    }

    std::array<Shard, 31> shards_;
};

}  // namespace triage
