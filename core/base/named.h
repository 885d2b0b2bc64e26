#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace headgate {

/// Values by name, in the order in which their author listed them.
template <typename Value>
class Named {
public:
    const Value* find(std::string_view name) const {
        const auto found = positions_.find(name);
        return found == positions_.end() ? nullptr : &entries_[found->second].second;
    }

    /// Adds the name if it is new.
    Value& operator[](const std::string& name) {
        const auto [position, added] = positions_.try_emplace(name, entries_.size());
        if (added) {
            entries_.emplace_back(name, Value());
        }
        return entries_[position->second].second;
    }

    void erase(std::string_view name) {
        Named kept;
        for (auto& [key, value] : entries_) {
            if (key != name) {
                kept[key] = std::move(value);
            }
        }
        *this = std::move(kept);
    }

    std::vector<std::string_view> names() const {
        std::vector<std::string_view> all;
        all.reserve(entries_.size());
        for (const auto& entry : entries_) {
            all.push_back(entry.first);
        }
        return all;
    }

    auto begin() const { return entries_.begin(); }
    auto end() const { return entries_.end(); }
    bool empty() const { return entries_.empty(); }
    std::size_t size() const { return entries_.size(); }
    bool operator==(const Named& other) const { return entries_ == other.entries_; }

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    std::vector<std::pair<std::string, Value>> entries_;
    std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> positions_;
};

} // namespace headgate
