#pragma once

#include "core/redis/connection.h"
#include "core/store/packed.h"
#include "core/store/rules.h"
#include "core/store/workspace_address.h"

#include <cmath>
#include <functional>
#include <map>

namespace headgate {

/// The version of the layout in Redis that this program writes.
constexpr std::int64_t workspaceFormat = 1;

/// What a script answered. The statuses are those of resources/lua/codes.lua.
struct ScriptReply {
    enum class Status { Done, NoWorkspace, NewerFormat, WrongFrame, Duplicate, Conflict, RunsLost };

    Status status = Status::Done;
    Instant now;
    std::int64_t stamp = 0;
    std::string results; ///< A packed array.
};

/// The scripts' numbers are whole.
inline std::int64_t toMillionths(double factor) {
    return std::llround(factor * 1e6);
}

/// The lists of limits that one script run refers to, each sent once.
class LimitLists {
public:
    explicit LimitLists(WallTime time) : time_(time) {}

    /// The number by which the script knows the scope's list.
    std::int64_t add(const Scope& scope);

    /// Subjects and their lists, alternating.
    std::string row(const std::vector<Scope>& scopes);

    void appendTo(Packer& out) const { out.array(numbers_.size()).raw(lists_.bytes()); }

private:
    WallTime time_;
    std::map<std::vector<Scope::Entry>, std::int64_t> numbers_;
    Packer lists_;
};

/// One policy with its state and usage, under one key prefix in Redis. For the tasks of one loop.
class Workspace {
public:
    /// Throws BadInput for a name that cannot be part of a key.
    explicit Workspace(WorkspaceAddress address, Duration timeout = 5s);

    RedisConnection& redis() { return redis_; }
    const WorkspaceAddress& address() const { return address_; }
    const std::string& name() const { return address_.name; }
    std::string key(std::string_view part) const { return prefix_ + std::string(part); }

    /// Redis's clock, as best known here.
    Instant now() const;
    Task<Instant> askTime();

    /// The ledger's name for the day of that time, under the rules as last loaded.
    const std::string& dayAt(Instant time);

    /// The rules as last loaded; null before that.
    const RulesPtr& rules() const { return rules_; }

    /// Whether the last script to run saw other rules than those.
    bool rulesAreStale() const { return !rules_ || rules_->stamp != stampSeen_; }

    /// Brings rules() up to date. Throws NoWorkspace, and Error for a format newer than this program's.
    Task<RulesPtr> loadRules();

    /// Throws BadInput if that version is not kept.
    Task<PolicyPtr> loadPolicy(PolicyVersion version);

    /// Runs a script whose argument is the given time and then `arguments`. Throws as loadRules does.
    Task<ScriptReply> run(const Script& script, std::string arguments, std::string attachment = {});

    /// The same for a script that works with limits, and so also gets the calendar and the lists of limits
    /// that `pack` refers to. Both depend on the time, so `pack` is called again if Redis's has moved on.
    using PackArguments = std::function<void(Packer&, LimitLists&)>;
    Task<ScriptReply> runWithLimits(const Script& script, const PackArguments& pack);

    /// Visits every field of one of the workspace's hashes, once each, a page at a time.
    Task<> scan(std::string hash,
                std::function<void(const std::string& field, const std::string& value)> visit);

private:
    Task<> readRules();
    /// The calendar around one minute.
    struct Frame {
        Instant from;
        std::int64_t policyStamp = 0;
        WallTime wallTime;
        Packer packed;
    };

    const Frame& currentFrame();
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
    Frame frame_;
    std::tuple<Instant, std::int64_t, std::string>
        lastDay_; ///< By minute and policy; time zones are slow to ask.
    Duration redisAhead_{};
};

} // namespace headgate
