#pragma once

#include "core/policy/renames.h"

// What operators ask of a workspace, and what they are told in return.
namespace headgate {

struct AuditRecord;

/// Who makes a change, and why, for the history.
struct Signature {
    std::string author;
    std::string reason;

    /// With what was done. Throws BadInput if the reason is too long.
    AuditRecord noting(std::string summary) const;
};

struct PolicyEdit {
    Policy policy;
    /// The version that this replaces, 0 for none. Without it, whatever is there is replaced.
    std::optional<PolicyVersion> base;
    std::string author;
    std::string message;
    bool allowsRefill = false;
    /// For a roll-back, the version whose policy this is.
    std::optional<PolicyVersion> restores;
};

/// An edit would let a used budget start again, by removing one subject and adding another.
class BudgetRefill : public Error {
public:
    BudgetRefill(const std::string& message, std::vector<Rename> offered)
        : Error("{}", message), renames(std::move(offered)) {}

    std::vector<Rename> renames; ///< Those that would keep the usage.
};

/// Someone else applied a policy first.
class PolicyConflict : public Error {
public:
    using Error::Error;
};

/// "user@host", for the history.
std::string currentOperator();

struct BlockOrder {
    Subject subject;
    std::optional<Duration> length; ///< Without one, until it is lifted.
    bool cutsStreams = false;
};

/// Stands for a model's adaptive limit, whose reset forgets that its relay pushed back.
constexpr std::string_view adaptiveBucketId = "adaptive";

struct Grant {
    Subject subject;
    Quantity amount;
    /// Either picks the bucket. Without them it is the one of that unit with the least left.
    std::optional<Period> per;
    std::string bucketId;
};

struct Granted {
    Limit limit;
    Instant endsAt;
    /// Another of the subject's limits in that unit that has less left than was granted.
    std::optional<Limit> stillTighter;
};

/// A call that is booked at its likely cost, because nobody reported what it used.
struct UnconfirmedCall {
    std::string id;
    Instant admittedAt;
    Subject user;
    std::string model;
    Money held;
};

struct Released {
    std::int64_t calls = 0;
    Money money;
};

} // namespace headgate
