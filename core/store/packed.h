#pragma once

#include "core/base/money.h"
#include "core/base/time.h"

#include <optional>
#include <vector>

// MessagePack, as the Lua scripts read and write it. There, false stands for a value that is absent.
namespace headgate {

class Packer {
public:
    /// Starts an array; its items follow.
    Packer& array(std::size_t size);

    template <typename... Values>
    Packer& arrayOf(const Values&... values) {
        return (array(sizeof...(values)) << ... << values);
    }

    /// Adds values that are packed already.
    Packer& raw(std::string_view packed);

    Packer& operator<<(std::int64_t value);
    Packer& operator<<(std::string_view value);
    Packer& operator<<(Money value) { return *this << value.nanos(); }
    Packer& operator<<(Duration value) { return *this << value.count(); }
    Packer& operator<<(Instant value) { return *this << value.time_since_epoch(); }
    Packer& operator<<(std::same_as<bool> auto value) { return flag(value); }

    template <typename Enum>
        requires std::is_enum_v<Enum>
    Packer& operator<<(Enum value) {
        return *this << static_cast<std::int64_t>(value);
    }

    template <typename Value>
    Packer& operator<<(const std::optional<Value>& value) {
        return value ? *this << *value : flag(false);
    }

    template <typename Value>
    Packer& operator<<(const std::vector<Value>& values) {
        array(values.size());
        for (const Value& value : values) {
            *this << value;
        }
        return *this;
    }

    const std::string& bytes() const { return bytes_; }

private:
    Packer& flag(bool value);

    std::string bytes_;
};

/// Reads the items of one array in order. Items that a later release appends are ignored, and those that an
/// earlier one did not write read as zero. Throws Error for a damaged record. It does not own its bytes.
class Unpacker {
public:
    explicit Unpacker(std::string_view packedArray);

    bool atEnd() const { return left_ == 0; }

    /// The next item, which is an array.
    Unpacker array();

    /// The next item, still packed.
    std::string_view raw();

    Unpacker& skip(std::size_t items);

    Unpacker& operator>>(std::int64_t& value);
    Unpacker& operator>>(std::string& value);
    Unpacker& operator>>(bool& value);
    Unpacker& operator>>(Money& value) { return value = Money::fromNanos(next<std::int64_t>()), *this; }
    Unpacker& operator>>(Duration& value) { return value = Duration(next<std::int64_t>()), *this; }
    Unpacker& operator>>(Instant& value) { return value = Instant(next<Duration>()), *this; }

    template <typename Enum>
        requires std::is_enum_v<Enum>
    Unpacker& operator>>(Enum& value) {
        return value = static_cast<Enum>(next<std::int64_t>()), *this;
    }

    template <typename Value>
    Unpacker& operator>>(std::optional<Value>& value) {
        value = skipIfAbsent() ? std::nullopt : std::optional(next<Value>());
        return *this;
    }

    template <typename Value>
    Unpacker& operator>>(std::vector<Value>& values) {
        values.clear();
        for (Unpacker items = array(); !items.atEnd();) {
            values.push_back(items.next<Value>());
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
    Unpacker() = default;
    bool skipIfAbsent();

    const char* at_ = nullptr;
    std::size_t left_ = 0;
};

} // namespace headgate
