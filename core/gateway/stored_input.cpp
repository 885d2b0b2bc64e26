#include "core/gateway/stored_input.h"

#include "core/net/digest.h"
#include "core/store/records.h"

namespace headgate {
namespace {

constexpr unsigned long storedPlaces = 200'000;
constexpr std::size_t digestLength = 20;
constexpr std::size_t mostIdsLookedUp = 256;
constexpr TokenCount itemFraming = 32;

struct StoredKey {
    std::string place;
    std::string digest;
};

StoredKey storedKeyOf(const std::string& id) {
    const std::string hash = sha256Hex(id);
    return {std::to_string(std::stoul(hash.substr(digestLength, 8), nullptr, 16) % storedPlaces),
            hash.substr(0, digestLength)};
}

std::string ownerOf(const KnownInput& known) {
    return sha256Hex(known.caller).substr(0, digestLength);
}

TokenCount mostTokensIn(const ReplyItem& item, const Usage& usage) {
    switch (item.kind) {
    case ReplyItem::Kind::Text:
        return std::min(item.bytes, usage.output);
    case ReplyItem::Kind::Reasoning:
        return usage.reasoning > 0 ? usage.reasoning : usage.output;
    case ReplyItem::Kind::Other:
        break;
    }
    return usage.input + usage.output; // It may bring back all that a tool found.
}

} // namespace

std::vector<std::string> storedInputOf(const Target& target, const Demand& demand, const KnownInput& known,
                                       const ReplyReport& report) {
    const Usage& usage = *report.usage;
    std::vector<std::string> fields;
    const auto add = [&](const std::string& id, TokenCount tokens, TokenCount cached) {
        StoredKey key = storedKeyOf(id);
        fields.push_back(std::move(key.place));
        fields.push_back(pack(StoredItem{key.digest, ownerOf(known), target.name, target.model->relay,
                                         tokens + itemFraming, cached}));
    };
    if (!report.id.empty() && countLasts(demand, report)) {
        add(report.id, usage.input + usage.output, usage.cached);
    }
    for (const ReplyItem& item : report.items) {
        add(item.id, mostTokensIn(item, usage), 0);
    }
    return fields;
}

Task<> findStoredInput(Workspace& workspace, const Demand& demand, KnownInput& known) {
    const auto ids = std::span(demand.storedIds).last(std::min(demand.storedIds.size(), mostIdsLookedUp));
    Command lookUp("HMGET", workspace.key("stored"));
    std::vector<std::string> digests;
    for (const std::string& id : ids) {
        StoredKey key = storedKeyOf(id);
        lookUp.words.push_back(std::move(key.place));
        digests.push_back(std::move(key.digest));
    }
    Reply records;
    try {
        records = co_await workspace.redis().call(std::move(lookUp));
    } catch (const RedisError&) {
        co_return; // What an outage means for the call is for its admission to say.
    }
    for (std::size_t index = 0; index < ids.size(); ++index) {
        if (records.items.at(index).isNil()) {
            continue;
        }
        if (auto item = unpack<StoredItem>(records.items[index].text);
            item.digest == digests[index] && item.owner == ownerOf(known)) {
            StoredInput& stored = known.stored[ids[index]];
            stored.model = std::move(item.model);
            stored.relay = std::move(item.relay);
            stored.seen.tokens = item.tokens;
            stored.seen.cachedShare = static_cast<double>(item.cached) /
                                      static_cast<double>(std::max<TokenCount>(stored.seen.tokens, 1));
        }
    }
}

} // namespace headgate
