#pragma once

#include "core/store/protocol.h"

// The part of the protocol that decides on calls and settles them.
namespace headgate {

BOOST_DESCRIBE_STRUCT(Headroom, (), (capacity, remaining, untilFull))
BOOST_DESCRIBE_STRUCT(Bottleneck, (), (subjectKey, bucketId, need, callsAhead, worthAskingIn))
BOOST_DESCRIBE_STRUCT(BudgetRange, (), (over, atMost))
BOOST_DESCRIBE_STRUCT(RelaySigns, (), (pushedBackWith, retryAfter, quotaIsSpent, firstToken))

struct OfferRow {
    std::int64_t number = 0;
    std::string model;
    std::string subject; ///< The model's.
    std::int64_t list = 0;
    std::string relay;
    std::vector<std::string> modelRecords; ///< The records that the caller's subjects keep for this model.
    TokenCount input = 0;
    TokenCount inputAtLeast = 0;
    TokenCount tokens = 0;
    TokenCount cap = 0;
    bool wantsBudgets = false;
    Money mostUsd;
    Money estimate;
    Money likelyUsd;
    Money heldUsd;
    std::int64_t leastScale = 0; ///< In millionths.
    std::int64_t mostScale = 0;
    std::string quote;
};
BOOST_DESCRIBE_STRUCT(OfferRow, (),
                      (number, model, subject, list, relay, modelRecords, input, inputAtLeast, tokens, cap,
                       wantsBudgets, mostUsd, estimate, likelyUsd, heldUsd, leastScale, mostScale, quote))

/// What the calls that wait in the same gateway thread, and go first, need of a bucket.
struct NeedAhead {
    std::string subject;
    std::string bucket;
    std::int64_t need = 0;
};
BOOST_DESCRIBE_STRUCT(NeedAhead, (), (subject, bucket, need))

struct ReceiptOrder {
    std::string name;
    std::string owner;
    Duration lifetime{};
};
BOOST_DESCRIBE_STRUCT(ReceiptOrder, (), (name, owner, lifetime))

struct AdmitStep {
    std::string id;
    Priority priority = Priority::Normal;
    std::int64_t stamp = 0;
    std::optional<Instant> keyExpiresAt;
    std::string service; ///< Its subject's key, or empty.
    std::string givenPlan;
    std::string key;
    std::string attribution;
    std::vector<std::string> subjects;
    std::vector<std::int64_t> lists;
    std::vector<OfferRow> offers;
    std::optional<Instant> rank; ///< Once it has waited.
    std::vector<NeedAhead> ahead;
    std::optional<std::string> firstTried;
    std::optional<ReceiptOrder> receipt;
    std::optional<BudgetRange> budgetRange;
    std::vector<Opening> openings;
};
BOOST_DESCRIBE_STRUCT(AdmitStep, (),
                      (id, priority, stamp, keyExpiresAt, service, givenPlan, key, attribution, subjects,
                       lists, offers, rank, ahead, firstTried, receipt, budgetRange, openings))

struct BudgetRow {
    std::string subject;
    std::int64_t position = 0;
    std::int64_t offer = 0;
    Money unspent;
    Money held;
    std::int64_t calls = 0;
};
BOOST_DESCRIBE_STRUCT(BudgetRow, (), (subject, position, offer, unspent, held, calls))

struct ObstacleRow {
    std::string subject;
    std::int64_t position = 0; ///< 0 for a model's adaptive limit.
    Duration wait{};
    std::int64_t amount = 0;
    std::int64_t capacity = 0;
    std::int64_t used = 0;
    std::int64_t need = 0;
    std::int64_t held = 0;
    Money unconfirmed;
};
BOOST_DESCRIBE_STRUCT(ObstacleRow, (),
                      (subject, position, wait, amount, capacity, used, need, held, unconfirmed))

struct VerdictRow {
    Verdict::Kind kind = Verdict::Kind::StaleRules;
    std::int64_t offer = 0;
    std::vector<BudgetRow> budgets;
    std::int64_t limitsChecked = 0;
    std::optional<Headroom> requests;
    std::optional<Headroom> tokens;
    std::vector<std::string> objections;
    std::optional<ObstacleRow> obstacle;
    std::vector<Bottleneck> bottlenecks;
    std::vector<std::string> unopened;
    std::vector<std::int64_t> budgetsUsed; ///< For each subject, in millionths.
};
BOOST_DESCRIBE_STRUCT(VerdictRow, (),
                      (kind, offer, budgets, limitsChecked, requests, tokens, objections, obstacle,
                       bottlenecks, unopened, budgetsUsed))

/// What opening a hold takes if Redis has none for the call.
struct LateAdmission {
    HoldRecord hold;
    /// The limits, if Redis has never seen the call and so may lack their buckets.
    std::vector<std::string> packedLists;
    std::vector<std::string> subjects;
    std::vector<std::int64_t> lists;
};
BOOST_DESCRIBE_STRUCT(LateAdmission, (), (hold, packedLists, subjects, lists))

struct SettleStep {
    std::string id;
    BillRecord bill;
    std::optional<std::string> story; ///< Without one, the call is to be tried again.
    RelaySigns signs;
    std::vector<std::string> stored; ///< Fields and values, in turn, for the hash of StoredItems.
    bool wasUnchecked = false;
    std::optional<LateAdmission> admission;
};
BOOST_DESCRIBE_STRUCT(SettleStep, (), (id, bill, story, signs, stored, wasUnchecked, admission))

struct CancelStep {
    std::string id;
    std::optional<std::string> receipt;
};
BOOST_DESCRIBE_STRUCT(CancelStep, (), (id, receipt))

struct BookStep {
    std::vector<std::string> records; ///< Those that count it as a request.
    QDate day;
    std::string journal;
};
BOOST_DESCRIBE_STRUCT(BookStep, (), (records, day, journal))

struct AbandonStep {
    Instant admittedBy;
};
BOOST_DESCRIBE_STRUCT(AbandonStep, (), (admittedBy))

struct SettleReceiptStep {
    std::string name;
    BillRecord bill;
    std::string story;
    std::string callId; ///< Set when a settlement that Redis has lost is sent again.
    std::optional<ReceiptRecord> restoredReceipt;
    std::optional<LateAdmission> admission;
};
BOOST_DESCRIBE_STRUCT(SettleReceiptStep, (), (name, bill, story, callId, restoredReceipt, admission))

struct ReceiptResult {
    std::optional<Money> cost;
    std::string callId;
    std::optional<HoldRecord> hold;
};
BOOST_DESCRIBE_STRUCT(ReceiptResult, (), (cost, callId, hold))

struct HintStep {
    std::string subject;
    Duration interval{};
    Duration lasts{};
    Duration pause{};
};
BOOST_DESCRIBE_STRUCT(HintStep, (), (subject, interval, lasts, pause))

enum class Action { Admit, Settle, Cancel, Book, Abandon, Heartbeat, Leave, SettleReceipt, Hint };

struct Step {
    Action action = Action::Heartbeat;
    std::string fields; ///< The step of that action.
};
BOOST_DESCRIBE_STRUCT(Step, (), (action, fields))

struct StepResult {
    std::string fields;
    std::string failure;
    std::string damagedRecord;
};
BOOST_DESCRIBE_STRUCT(StepResult, (), (fields, failure, damagedRecord))

/// One queue of a gateway thread, as other threads are to heed it. One for no calls is withdrawn.
struct TicketRow {
    std::string subject;
    std::int64_t number = 0;
    std::string bucket;
    Priority priority = Priority::Normal;
    Instant rank;
    std::int64_t firstNeed = 0;
    std::int64_t need = 0;
    std::int64_t calls = 0;
    std::optional<Instant> since; ///< Not set for a call that waits elsewhere, and only keeps its rank here.
};
BOOST_DESCRIBE_STRUCT(TicketRow, (), (subject, number, bucket, priority, rank, firstNeed, need, calls, since))

/// Calls of one run that have ended, as a bucket charges them.
struct Ending {
    Instant admittedAt;
    TokenCount tokens = 0; ///< As held.
    Money mostUsd;
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    Money usd;
};
BOOST_DESCRIBE_STRUCT(Ending, (), (admittedAt, tokens, mostUsd, input, output, cached, usd))

/// What few rows need.
struct RowWishes {
    std::string givenPlan;
    bool wantsBudgets = false;
    std::int64_t budgetUsedOver = BudgetRange().over;
    std::int64_t budgetUsedAtMost = BudgetRange().atMost;
};
BOOST_DESCRIBE_STRUCT(RowWishes, (), (givenPlan, wantsBudgets, budgetUsedOver, budgetUsedAtMost))

/// What a run's calls change in one record.
struct SumRow {
    std::int64_t list = 0;
    std::int64_t begun = 0;
    std::int64_t ended = 0;
    TokenCount heldTokens = 0; ///< The change.
    Money heldUsd;
    Money heldEstimate;
    TokenCount tokens = 0;
    TokenCount cached = 0;
    Money usd;
    bool isModel = false;
    std::int64_t endingsAt = 0; ///< The offset of its Endings among those of the sum.
    std::int64_t endings = 0;
    std::string wishes;
    std::string firstTokens; ///< Doubles.
};
BOOST_DESCRIBE_STRUCT(SumRow, (),
                      (list, begun, ended, heldTokens, heldUsd, heldEstimate, tokens, cached, usd, isModel,
                       endingsAt, endings, wishes, firstTokens))

/// One for each enforced budget of a row that wants them. Flat.
struct RowBudget {
    Money unspent;
    Money held;
    std::int64_t calls = 0;
};
BOOST_DESCRIBE_STRUCT(RowBudget, (), (unspent, held, calls))

/// The attachments of a run. Each has its values packed one after another.
enum class SumPart {
    Records, ///< Names.
    Rows,    ///< A SumRow for each.
    Endings,
    Begun, ///< IDs and HoldRecords in turn, which lack their last field.
    Ended, ///< IDs.
    Journal,
};

struct Run {
    std::int64_t sequence = 0;
    std::int64_t sumStamp = 0;    ///< Of the rules under which the sum was made.
    std::int64_t summedCalls = 0; ///< In its journal.
    Instant lastRanAt;
    bool recovers = false; ///< It sends again what Redis has lost.
    bool hasLostRuns = false;
    std::vector<std::string> stored; ///< As SettleStep's, for the calls of the sum.
    std::vector<Step> steps;
    std::vector<TicketRow> tickets;
    std::string report;
};
BOOST_DESCRIBE_STRUCT(Run, (),
                      (sequence, sumStamp, summedCalls, lastRanAt, recovers, hasLostRuns, stored, steps,
                       tickets, report))

struct RunResult {
    /// For each row that admits: its RowBudgets, and then the flat Headroom of its tightest enforced limit on
    /// requests, and on tokens, if it has one.
    std::string rooms;
    std::vector<StepResult> steps;
};
BOOST_DESCRIBE_STRUCT(RunResult, (), (rooms, steps))

} // namespace headgate
