#pragma once

#include "core/store/records.h"
#include "core/store/subject_record.h"
#include "core/store/verdict.h"

// What the scripts are sent, and what they answer. Nothing here is stored. Each is packed unless it says that
// it is flat. Lists of limits, offers and positions in a list count from 1, as in Lua.
namespace headgate {

/// The calendar around one minute.
struct Frame {
    Instant from;
    Instant before;
    QDate day;
    QDate week; ///< Its first day.
    QDate month;
    Instant dayBegan;
    Instant dayEnds;
    Instant weekBegan;
    Instant weekEnds;
    Instant monthBegan;
    Instant monthEnds;
    std::int64_t callsKept = 0;
};
BOOST_DESCRIBE_STRUCT(Frame, (),
                      (from, before, day, week, month, dayBegan, dayEnds, weekBegan, weekEnds, monthBegan,
                       monthEnds, callsKept))

/// A limit among those that count in one record. With what Lua adds, it fits a table of 16 fields.
struct RecordLimit {
    Algorithm algorithm = Algorithm::SlidingWindow;
    Unit unit = Unit::Requests;
    Duration span{};
    std::int64_t amount = 0;
    std::int64_t capacity = 0;
    std::int32_t calendarFlag = 0;
    /// The stamp since which calls have been counted in the limit's record. What came before is in the
    /// ledger.
    std::int64_t basis = 0;
    bool watches = false;
    bool countsCached = true;
    bool holdsEstimate = false;
    bool isOverallBudget = false; ///< Routes go by the share that is spent of such limits.
    std::string id;               ///< Within its record.
};
BOOST_DESCRIBE_STRUCT(RecordLimit, (),
                      (algorithm, unit, span, amount, capacity, calendarFlag, basis, watches, countsCached,
                       holdsEstimate, isOverallBudget, id))

/// A limit among those of one subject.
struct LimitRow : RecordLimit {
    bool paces = false;
    std::string name;  ///< Within its subject.
    std::string model; ///< Empty for all.
};
BOOST_DESCRIBE_STRUCT(LimitRow, (RecordLimit), (paces, name, model))

struct PeriodTotals : PastTotals {
    QDate day;
    std::int64_t basis = 0;
    std::int64_t requests = 0;
    TokenCount tokens = 0;
    TokenCount cached = 0;
    Money usd;
};
BOOST_DESCRIBE_STRUCT(PeriodTotals, (PastTotals), (day, basis, requests, tokens, cached, usd))

/// What the ledger has of a record's periods and the record lacks.
struct Opening {
    std::string name;
    PeriodTotals missing;
};
BOOST_DESCRIBE_STRUCT(Opening, (), (name, missing))

/// The first argument of every script. The second is its own order.
struct Envelope {
    std::optional<Instant> givenTime;
    std::string frame;
    std::vector<std::string> lists; ///< Each is LimitRows or, for a sum, RecordLimits, one after another.
    std::vector<Opening> openings;
    std::string writer;
};
BOOST_DESCRIBE_STRUCT(Envelope, (), (givenTime, frame, lists, openings, writer))

struct TotalsResult {
    std::int64_t calls = 0;
    std::vector<PeriodTotals> totals;
};
BOOST_DESCRIBE_STRUCT(TotalsResult, (), (calls, totals))

enum class Edit { Apply, Restore, PutKeys, Block, Unblock };

struct EditOrder {
    Edit kind = Edit::Apply;
    std::string fields; ///< The order of that kind.
    AuditRecord note;
};
BOOST_DESCRIBE_STRUCT(EditOrder, (), (kind, fields, note))

struct ApplyOrder {
    std::optional<PolicyVersion> base;
    std::string document;
    std::string lineage;
    std::vector<std::string> newlyLimitedModels; ///< Those for which some subject now keeps a record.
};
BOOST_DESCRIBE_STRUCT(ApplyOrder, (), (base, document, lineage, newlyLimitedModels))

struct RestoreOrder {
    std::string stagedPrefix;
    std::vector<std::string> restored;
    std::vector<std::string> dropped;
};
BOOST_DESCRIBE_STRUCT(RestoreOrder, (), (stagedPrefix, restored, dropped))

struct KeyChange {
    ClientKey key;
    std::string expected; ///< The record as it was read; empty for a new key.
    bool revokes = false;
    std::optional<Duration> expiresIn;
};
BOOST_DESCRIBE_STRUCT(KeyChange, (), (key, expected, revokes, expiresIn))

struct PutKeysOrder {
    std::vector<KeyChange> changes;
};
BOOST_DESCRIBE_STRUCT(PutKeysOrder, (), (changes))

struct BlockStep {
    std::string subject;
    std::optional<Duration> length;
    bool cutsStreams = false;
};
BOOST_DESCRIBE_STRUCT(BlockStep, (), (subject, length, cutsStreams))

enum class Operation { Reset, Grant, Release };

struct OperateOrder {
    Operation operation = Operation::Reset;
    AuditRecord note;
    std::string subject;
    std::int64_t list = 0;
    bool forgetsPushBack = false;
    std::int64_t amount = 0;
    std::vector<std::string> callIds;
};
BOOST_DESCRIBE_STRUCT(OperateOrder, (), (operation, note, subject, list, forgetsPushBack, amount, callIds))

struct HousekeepingOffer {
    std::int64_t callsPerMinute = 0;
    bool resigns = false;
};
BOOST_DESCRIBE_STRUCT(HousekeepingOffer, (), (callsPerMinute, resigns))

struct HousekeepingTurn {
    std::int64_t term = 0;
    Instant previous;
    bool beginsMinute = false;
};
BOOST_DESCRIBE_STRUCT(HousekeepingTurn, (), (term, previous, beginsMinute))

struct FoldWrite {
    std::string key;
    bool isSortedSet = false;
};
BOOST_DESCRIBE_STRUCT(FoldWrite, (), (key, isSortedSet))

/// Each of its writes has an attachment: the arguments of HSET or ZADD, packed one after another.
struct FoldPart {
    std::int64_t term = 0;
    std::int64_t after = 0; ///< The last call that the ledger had when this fold began.
    bool isFirst = false;
    std::vector<std::string> ledgersToCheck;
    std::int64_t skippedTo = 0;
    std::vector<FoldWrite> writes;
    std::int64_t through = 0; ///< Set in the last part.
    std::string bookedOn;
};
BOOST_DESCRIBE_STRUCT(FoldPart, (),
                      (term, after, isFirst, ledgersToCheck, skippedTo, writes, through, bookedOn))

} // namespace headgate
