#pragma once

#include "core/redis/connection.h"
#include "core/store/limit_lists.h"
#include "core/store/script_reply.h"
#include "core/store/workspace_address.h"

#include <functional>
#include <map>

namespace headgate {

class JournalTail;
struct Opening;

/// What a script is given. Keys are named without the workspace's prefix.
struct ScriptOrder {
    std::string fields;
    std::vector<std::string> keys; ///< Besides those that calls use, which every script is given.
    const std::vector<Opening>* openings = nullptr;
    std::string writer;
    /// Further arguments. Lua hashes each string that it makes, so long ones are not nested in `fields`.
    std::vector<std::string> attachments;
    /// Runs in the script's place, and gets only the first six keys, since each costs time.
    const Script* lightScript = nullptr;
};

/// One policy with its state and usage, under one key prefix in Redis. For the tasks of one loop.
class Workspace {
public:
    /// Throws BadInput for a name that cannot be part of a key.
    explicit Workspace(WorkspaceAddress address, Duration timeout = 5s);

    RedisConnection& redis() { return redis_; }
    const WorkspaceAddress& address() const { return address_; }
    const std::string& name() const { return address_.name; }
    std::string key(std::string_view part) const;

    /// Redis's clock, as best known here.
    Instant now() const;
    Task<Instant> askTime();

    /// The current minute, under the rules as last loaded.
    const Minute& minute();
    QDate dayAt(Instant time);

    /// The rules as last loaded; null before that.
    const RulesPtr& rules() const { return rules_; }

    /// Whether the last script to run saw other rules than those.
    bool rulesAreStale() const { return !rules_ || rules_->stamp != stampSeen_; }

    /// Brings rules() up to date. Throws NoWorkspace, OlderFormat, and Error for a format newer than this
    /// program's.
    Task<RulesPtr> loadRules();

    /// Throws BadInput if that version is not kept.
    Task<PolicyPtr> loadPolicy(PolicyVersion version);

    /// Throws as loadRules does.
    Task<ScriptReply> run(const Script& script, ScriptOrder order);

    /// The same for a script that works with limits, and so also gets the calendar and the lists of limits
    /// that its order refers to. Both depend on the time, so `makeOrder` is called again if Redis's has moved
    /// on.
    using MakeOrder = std::function<ScriptOrder(LimitLists&)>;
    Task<ScriptReply> runWithLimits(const Script& script, const MakeOrder& makeOrder);

    /// Visits every field of one of the workspace's hashes, once each, a page at a time.
    Task<> scan(std::string hash,
                std::function<void(const std::string& field, const std::string& value)> visit);

    /// Where the ledger's readers keep the calls that it has yet to fold.
    std::shared_ptr<JournalTail>& journalTail() { return journalTail_; }

private:
    Task<> readRules();
    Task<Rules> readPolicyRules(PolicyVersion version);
    Task<ScriptReply> send(const Script& script, ScriptOrder order, std::string envelope, bool isTimeGiven);
    std::vector<std::string> keysFor(const Script& script, const ScriptOrder& order);
    std::optional<Instant> givenTime() const;
    void throwIfUnusable(ScriptReply::Status status) const;

    WorkspaceAddress address_;
    std::string prefix_;
    RedisConnection redis_;
    AsyncMutex loading_;
    std::int64_t loadsBegun_ = 0;
    std::int64_t lastLoadDone_ = 0;
    RulesPtr rules_;
    std::int64_t stampSeen_ = 0;
    Minute minute_;
    Duration redisAhead_{};
    std::map<const Script*, std::vector<std::string>> keysLearnt_; ///< Those that each script has asked for.
    std::shared_ptr<JournalTail> journalTail_;
};

} // namespace headgate
