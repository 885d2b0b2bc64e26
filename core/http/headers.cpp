#include "core/http/headers.h"

#include <QByteArray>
#include <algorithm>

namespace headgate {

char* Headers::append(std::string_view name, std::string_view value) {
    constexpr std::size_t usualBytes = 500;
    constexpr std::size_t usualFields = 16;
    if (positions_.capacity() == 0) {
        text_.reserve(usualBytes);
        positions_.reserve(usualFields);
    }
    const std::size_t start = text_.size();
    positions_.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(name.size()),
                          static_cast<std::uint32_t>(value.size())});
    text_.append(name.size() + value.size() + 4, ' ');
    char* next = std::ranges::copy(name, &text_[start]).out;
    *next = ':';
    next = std::ranges::copy(value, next + 2).out;
    next[0] = '\r';
    next[1] = '\n';
    return &text_[start];
}

void Headers::add(std::string_view name, std::string_view value) {
    if (std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; })) {
        append(name, value);
    } else {
        append(name, QByteArrayView(value).toByteArray().toPercentEncoding(" $,:()").toStdString());
    }
}

void Headers::add(const Headers& more) {
    more.forEach([this](std::string_view name, std::string_view value) { append(name, value); });
}

void Headers::addParsed(std::string_view name, std::string_view value) {
    std::ranges::transform(name, append(name, value), [](char c) {
        return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    });
}

void Headers::remove(std::string_view name) {
    const Headers all = std::exchange(*this, {});
    all.forEach([&](std::string_view other, std::string_view value) {
        if (other != name) {
            append(other, value);
        }
    });
}

void Headers::clear() {
    text_.clear();
    positions_.clear();
}

std::string_view Headers::operator[](std::string_view name) const {
    const auto found =
        std::ranges::find_if(positions_, [&](const Position& field) { return nameAt(field) == name; });
    return found == positions_.end() ? std::string_view() : valueAt(*found);
}

} // namespace headgate
