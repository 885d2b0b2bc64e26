#pragma once

#include "core/store/described.h"

namespace headgate {

/// Reads the items of a MessagePack array or map of format 1, from bytes that it does not own. Records grew
/// during that format, so an item that is missing or false leaves its target as it was. Throws DamagedRecord.
class OldFields {
public:
    explicit OldFields(std::string_view packed);

    bool atEnd() const { return left_ == 0; }
    bool nextIsArray() const;
    bool nextIsText() const;

    /// The next item, which is an array or a map. A map's keys and values come in turn.
    OldFields array();
    OldFields& skip(std::size_t count = 1);

    OldFields& operator>>(std::string& value);
    OldFields& operator>>(bool& value);
    OldFields& operator>>(double& value);
    OldFields& operator>>(QDate& value); ///< From a day's name.

    template <Countable Value>
    OldFields& operator>>(Value& value) {
        return skipIfAbsent() ? *this : (value = fromCount<Value>(number()), *this);
    }

    template <typename Value>
    OldFields& operator>>(std::optional<Value>& value) {
        return skipIfAbsent() ? *this : *this >> value.emplace();
    }

    template <typename Value>
    OldFields& operator>>(std::vector<Value>& values) {
        for (OldFields items = array(); !items.atEnd();) {
            items >> values.emplace_back();
        }
        return *this;
    }

    template <typename Value>
    Value next() {
        Value value{};
        *this >> value;
        return value;
    }

private:
    OldFields(const char* at, std::size_t left) : at_(at), left_(left) {}

    bool skipIfAbsent();
    std::int64_t number();

    const char* at_;
    std::size_t left_;
};

} // namespace headgate
