#pragma once

#include "core/store/client_key.h"
#include "core/store/outcome.h"
#include "core/store/packed.h"
#include "core/store/rules.h"

// The records in Redis that scripts read or write, other than the subjects'. All but WriterLease are packed.
// They name models, plans, teams and users by their IDs (see Lineage). docs/redis.md describes the keys.
namespace headgate {

BOOST_DESCRIBE_STRUCT(Block, (), (endsAt, cutsStreams, since, author, reason))
BOOST_DESCRIBE_STRUCT(ClientKey, (),
                      (id, hash, user, isService, createdAt, expiresAt, revokedAt, identity, label, prefix,
                       sharesUsers, limits, limitedSince))
BOOST_DESCRIBE_STRUCT(Alias, (), (kind, name, id, since))
BOOST_DESCRIBE_STRUCT(ZoneChange, (), (formerZone, at, lastDayBegan))

struct LineageRecord {
    std::vector<Alias> aliases;
    std::optional<ZoneChange> zoneChange;
};
BOOST_DESCRIBE_STRUCT(LineageRecord, (), (aliases, zoneChange))

struct AuditRecord {
    Instant at;
    std::string author;
    std::string summary;
    std::string reason;
};
BOOST_DESCRIBE_STRUCT(AuditRecord, (), (at, author, summary, reason))

/// Under what the ledger books a call, besides its user, key and model. Lua passes it on unread.
struct Attribution {
    std::string plan;
    std::string team;
    std::string service;
    std::string servicePlan;
    std::string serviceTeam;
    std::string tag;
    std::optional<std::string> route;
    bool isTest = false;
};
BOOST_DESCRIBE_STRUCT(Attribution, (), (plan, team, service, servicePlan, serviceTeam, tag, route, isTest))

struct BillRecord {
    Outcome outcome = Outcome::Reported;
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    Money usd;
    TokenCount cacheWrite = 0;
    TokenCount reasoning = 0;
    Money fees;
};
BOOST_DESCRIBE_STRUCT(BillRecord, (), (outcome, input, output, cached, usd, cacheWrite, reasoning, fees))

/// A call in flight.
struct HoldRecord {
    QDate day;
    std::int64_t stamp = 0;           ///< Of the rules that admitted it.
    std::vector<std::string> records; ///< The subjects' records that count it, the user's first.
    std::string key;                  ///< The client key's identity.
    std::string attribution;
    std::string model;
    std::string relay;
    TokenCount input = 0;
    TokenCount tokens = 0;
    Money mostUsd;
    Money estimate;
    Money likelyUsd;
    Money heldUsd;
    /// The watch-only buckets that would have refused it, each as its ID and then its record's name.
    std::vector<std::string> objections;
    Instant admittedAt; ///< Last, so that Redis can append it.
};
BOOST_DESCRIBE_STRUCT(HoldRecord, (),
                      (day, stamp, records, key, attribution, model, relay, input, tokens, mostUsd, estimate,
                       likelyUsd, heldUsd, objections, admittedAt))

struct UnconfirmedRecord {
    HoldRecord hold;
    BillRecord bill;
    Instant bookedAt;
};
BOOST_DESCRIBE_STRUCT(UnconfirmedRecord, (), (hold, bill, bookedAt))

/// An entry of the stream `calls` has the time of its run as its field, and these, one after another, as its
/// value. It points into its bytes.
struct JournalRecord {
    std::string_view id;
    Instant admittedAt;
    QDate day;
    std::string_view user; ///< The subject's key.
    std::string_view key;
    std::string_view attribution;
    std::string_view model;
    std::string_view relay;
    BillRecord bill;
    Money held;
    std::optional<BillRecord> replaced; ///< The booking as unconfirmed that this one corrects.
    bool isWithdrawn = false;           ///< Nothing takes that booking's place, as the try cost nothing.
    std::string_view story;             ///< A CallStory, or empty if the gateway died.
};
BOOST_DESCRIBE_STRUCT(JournalRecord, (),
                      (id, admittedAt, day, user, key, attribution, model, relay, bill, held, replaced,
                       isWithdrawn, story))

/// A hold of the admit API, by its name.
struct ReceiptRecord {
    std::string callId;
    std::string owner;
    std::string model;
    TokenCount cap = 0;
    std::string quote; ///< A Quote, until the call is settled.
    Instant endsAt;
    bool wasRepeated = false;
    bool hasLapsed = false;
    std::optional<Money> cost;
};
BOOST_DESCRIBE_STRUCT(ReceiptRecord, (),
                      (callId, owner, model, cap, quote, endsAt, wasRepeated, hasLapsed, cost))

/// A response or an item that a relay has stored.
struct StoredItem {
    std::string digest; ///< Of its ID.
    std::string owner;  ///< A digest of the caller.
    std::string model;
    std::string relay;
    TokenCount tokens = 0;
    TokenCount cached = 0;
};
BOOST_DESCRIBE_STRUCT(StoredItem, (), (digest, owner, model, relay, tokens, cached))

constexpr Duration leaseLength = 20s;

/// Flat.
struct WriterLease {
    Instant endsAt;
    std::int64_t sequence = 0;
    bool isEmptied = false; ///< The writer is gone, and its holds are booked.
};
BOOST_DESCRIBE_STRUCT(WriterLease, (), (endsAt, sequence, isEmptied))

constexpr Duration housekeeperLease = 3s;

struct HousekeeperLease {
    std::string writer;
    std::int64_t term = 0; ///< Changes with the writer.
    Instant seenAt;
    Instant sweptAt;
    std::int64_t callsPerMinute = 0;
};
BOOST_DESCRIBE_STRUCT(HousekeeperLease, (), (writer, term, seenAt, sweptAt, callsPerMinute))

struct AlertLeader {
    std::string name;
    Instant endsAt;
};
BOOST_DESCRIBE_STRUCT(AlertLeader, (), (name, endsAt))

/// A ranking is exact down to this place, and so many of a day's top spenders outlast its ledger.
constexpr std::int64_t ranksKept = 1000;
constexpr Duration topDaysKeptLonger = 65 * 24h;

} // namespace headgate
