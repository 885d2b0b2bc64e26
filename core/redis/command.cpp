#include "core/redis/command.h"
#include <charconv>

namespace headgate {

std::int64_t Reply::number() const {
    std::int64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

const Reply& Reply::field(std::string_view name) const {
    static const Reply none;
    for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
        if (items[index].text == name) {
            return items[index + 1];
        }
    }
    return none;
}

void throwIfError(const Reply& reply, const std::string& where) {
    if (!reply.isError()) {
        return;
    }
    const auto says = [&](std::string_view words) { return reply.text.contains(words); };
    if (says("NOAUTH")) {
        throw RedisDenied(
            "Redis at {} needs a password; put it in the URL, as in redis://:password@host:6379.", where);
    }
    if (says("WRONGPASS")) {
        throw RedisDenied("Redis at {} rejected the user or password; correct them in the URL.", where);
    }
    if (says("without any password configured")) {
        throw RedisDenied("Redis at {} has no password; take it out of the URL.", where);
    }
    if (says("NOPERM") || says("The user executing the script") || says("ACL failure")) {
        throw RedisDenied("This Redis user lacks a right ({}); connect as one who has it.", reply.text);
    }
    if (reply.isError("LOADING") || reply.isError("BUSY") || reply.isError("MASTERDOWN") ||
        reply.isError("NOREPLICAS")) {
        throw RedisUnreachable("Redis at {} is not ready ({}); try again shortly.", where, reply.text);
    }
    if (says("unknown command 'EVAL") || says("unknown command `EVAL") ||
        says("unexpected symbol near '#'")) {
        throw RedisError("Redis at {} is too old; Headgate needs version 7.0 or later.", where);
    }
    if (reply.isError("OOM")) {
        throw RedisError("Redis at {} is full; raise its maxmemory, or remove other programs' keys.", where);
    }
    throw RedisError("Redis at {} answered: {}", where, reply.text);
}

} // namespace headgate
