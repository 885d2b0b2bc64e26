#pragma once

#include "core/store/described.h"

#include <map>

// MessagePack, as the Lua scripts read and write it. A record is an array of its fields, and false stands for
// a value that is absent.
namespace headgate {

class Packer {
public:
    /// Starts an array; its items follow.
    Packer& array(std::size_t size);

    /// Adds values that are packed already.
    Packer& raw(std::string_view packed);

    Packer& operator<<(std::string_view value);
    Packer& operator<<(Countable auto value) { return number(countOf(value)); }
    Packer& operator<<(std::same_as<bool> auto value) { return flag(value); }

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

    /// As an array of names and values in turn.
    template <typename Value>
    Packer& operator<<(const std::map<std::string, Value>& values) {
        array(2 * values.size());
        for (const auto& [name, value] : values) {
            *this << name << value;
        }
        return *this;
    }

    template <Record Value>
    Packer& operator<<(const Value& record) {
        array(fieldCount<Value>);
        forEachField(record, [this](const auto& field) { *this << field; });
        return *this;
    }

    std::size_t size() const { return size_; }
    std::string take();

private:
    Packer& number(std::int64_t value);
    Packer& flag(bool value);
    char* room(std::size_t bytes);

    std::string bytes_; ///< Longer than what is written.
    std::size_t size_ = 0;
};

template <typename... Values>
std::string pack(const Values&... values) {
    Packer out;
    return (out << ... << values).take();
}

/// Reads values in order, from bytes that it does not own. Throws DamagedRecord.
///
/// A record that is short is damaged, unless all the fields that it lacks are optional, and fields beyond
/// those that this release knows are ignored. So a later release may append optional fields without a
/// migration.
class Unpacker {
public:
    /// Reads the items of one array.
    explicit Unpacker(std::string_view packedArray) : Unpacker(sequence(packedArray).array()) {}

    /// Reads values that follow each other, outside any array.
    static Unpacker sequence(std::string_view packed);

    bool atEnd() const { return left_ == 0; }
    std::size_t left() const { return left_; }

    /// The next item, which is an array.
    Unpacker array();

    /// The next item, still packed.
    std::string_view raw();

    Unpacker& operator>>(std::string_view& value);
    Unpacker& operator>>(std::string& value) { return value = next<std::string_view>(), *this; }
    Unpacker& operator>>(bool& value);

    template <Countable Value>
    Unpacker& operator>>(Value& value) {
        return value = fromCount<Value>(number()), *this;
    }

    template <typename Value>
    Unpacker& operator>>(std::optional<Value>& value) {
        value.reset();
        return skipIfAbsent() ? *this : *this >> value.emplace();
    }

    template <typename Value>
    Unpacker& operator>>(std::vector<Value>& values) {
        const std::size_t after = enterArray();
        values.clear();
        values.reserve(left_);
        while (!atEnd()) {
            *this >> values.emplace_back();
        }
        return leaveArray(after);
    }

    template <typename Value>
    Unpacker& operator>>(std::map<std::string, Value>& values) {
        const std::size_t after = enterArray();
        for (values.clear(); !atEnd();) {
            Value& value = values[next<std::string>()];
            *this >> value;
        }
        return leaveArray(after);
    }

    template <Record Value>
    Unpacker& operator>>(Value& record) {
        const std::size_t after = enterArray();
        forEachField(record, [this](auto& field) { *this >> field; });
        return leaveArray(after);
    }

    template <typename Value>
    Value next() {
        Value value{};
        *this >> value;
        return value;
    }

private:
    Unpacker(const char* at, std::size_t left) : at_(at), left_(left) {}

    std::int64_t number();
    bool skipIfAbsent();
    /// Returns how many items follow the array.
    std::size_t enterArray();
    Unpacker& leaveArray(std::size_t after);

    const char* at_;
    std::size_t left_;
};

template <typename Value>
Value unpack(std::string_view packed) {
    return Unpacker::sequence(packed).next<Value>();
}

} // namespace headgate
