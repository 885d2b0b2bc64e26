#include "core/store/workspace.h"

#include "core/policy/policy_file.h"

#include <re2/re2.h>

#include <charconv>
#include <unordered_set>

namespace headgate {
namespace {

constexpr int mostFrameAttempts = 4;

std::int64_t numberIn(const Reply& reply) {
    std::int64_t number = 0;
    std::from_chars(reply.text.data(), reply.text.data() + reply.text.size(), number);
    return number;
}

} // namespace

std::int64_t LimitLists::add(const Scope& scope) {
    const auto [entry, isNew] = numbers_.try_emplace(scope.limits, std::ssize(numbers_) + 1);
    if (!isNew) {
        return entry->second;
    }
    lists_.array(scope.limits.size());
    for (const Scope::Entry& each : scope.limits) {
        const Limit& limit = *each.limit;
        const std::string& model =
            scope.subject.kind == Subject::Kind::Model ? scope.subject.name : limit.model;
        const Quantity amount = limit.amountAt(time_);
        lists_.arrayOf(limit.bucketId(), limit.algorithm, limit.unit(), amount.count,
                       amount.count == 0 ? 0 : limit.burst.value_or(amount).count, limit.per.length,
                       model.empty() ? std::nullopt : std::optional(model), limit.mode == Mode::Watch,
                       limit.countCached, limit.hold == HoldBasis::Estimate, limit.pace);
    }
    return entry->second;
}

std::string LimitLists::row(const std::vector<Scope>& scopes) {
    Packer out;
    for (const Scope& scope : scopes) {
        out << scope.subject.key() << add(scope);
    }
    return out.bytes();
}

// The braces are a hash tag: they keep all of a workspace's keys in one slot of a Cluster.
Workspace::Workspace(WorkspaceAddress address, Duration timeout)
    : address_(std::move(address)), prefix_("headgate:{" + address_.name + "}:"),
      redis_(address_.redis, timeout) {
    static const RE2 usable(R"([\w.-]{1,64})");
    if (!RE2::FullMatch(address_.name, usable)) {
        throw BadInput(
            "A workspace's name has 1 to 64 letters, digits, dots, dashes or underscores; rename it.");
    }
}

std::optional<Instant> Workspace::givenTime() const {
    return address_.givenTime ? address_.givenTime() : std::nullopt;
}

Instant Workspace::now() const {
    return givenTime().value_or(systemNow() + redisAhead_);
}

const std::string& Workspace::dayAt(Instant time) {
    auto& [minute, policyStamp, name] = lastDay_;
    if (time < minute || time >= minute + 1min || policyStamp != rules_->policyStamp) {
        lastDay_ = {std::chrono::floor<std::chrono::minutes>(time), rules_->policyStamp,
                    dayName(rules_->calendar.dateAt(time))};
    }
    return name;
}

Task<Instant> Workspace::askTime() {
    const Reply time = co_await redis_.call(Command("TIME"));
    redisAhead_ = Instant(numberIn(time.items.at(0)) * 1s + numberIn(time.items.at(1)) * 1us) - systemNow();
    co_return now();
}

void Workspace::throwIfUnusable(ScriptReply::Status status) const {
    if (status == ScriptReply::Status::NoWorkspace) {
        throw NoWorkspace(
            "There is no workspace '{}' in Redis at {}; create it with 'headgatectl policy apply FILE'.",
            name(), address_.redis.where());
    }
    if (status == ScriptReply::Status::NewerFormat) {
        throw Error("The workspace '{}' was written by a newer Headgate; upgrade this one.", name());
    }
}

Task<PolicyPtr> Workspace::loadPolicy(PolicyVersion version) {
    const Reply document = co_await redis_.call(Command("HGET", key("policies"), std::to_string(version)));
    if (document.isNil()) {
        throw BadInput("There is no version {} of the policy; 'headgatectl policy history' lists those that "
                       "are kept.",
                       version);
    }
    try {
        co_return std::make_shared<const Policy>(readPolicy(document.text).policy);
    } catch (const BadInput& error) {
        throw Error(
            "Version {} of the policy in Redis cannot be read ({}); apply a policy again, with --force.",
            version, error.what());
    }
}

Task<RulesPtr> Workspace::loadRules() {
    // Many calls ask at once. A reading that began after they asked serves them all.
    const std::int64_t begunBefore = loadsBegun_;
    const AsyncMutex::Lock lock = co_await loading_.lock();
    if (lastLoadDone_ <= begunBefore) {
        ++loadsBegun_;
        co_await readRules();
        lastLoadDone_ = loadsBegun_;
    }
    co_return rules_;
}

Task<> Workspace::readRules() {
    const Reply meta =
        co_await redis_.call(Command("HMGET", key("meta"), "format", "version", "stamp", "applied"));
    if (meta.items.at(0).isNil()) {
        throwIfUnusable(ScriptReply::Status::NoWorkspace);
    }
    if (numberIn(meta.items.at(0)) > workspaceFormat) {
        throwIfUnusable(ScriptReply::Status::NewerFormat);
    }
    const PolicyVersion version = numberIn(meta.items.at(1));
    const std::int64_t stamp = numberIn(meta.items.at(2));
    const std::int64_t policyStamp = numberIn(meta.items.at(3));
    if (rules_ && rules_->stamp == stamp) {
        co_return;
    }
    PolicyPtr policy = rules_ && rules_->policyStamp == policyStamp ? rules_->policy : nullptr;
    if (!policy) {
        policy = co_await loadPolicy(version);
    }
    Rules rules{policy, version, Calendar(policy->timezone), stamp, policyStamp};
    co_await scan("blocks", [&rules](const std::string& subject, const std::string& record) {
        Block& block = rules.blocks[Subject::fromKey(subject)];
        Unpacker(record) >> block.endsAt >> block.cutsStreams >> block.since >> block.author >> block.reason;
    });
    rules_ = std::make_shared<const Rules>(std::move(rules));
}

Task<ScriptReply> Workspace::run(const Script& script, std::string arguments, std::string attachment) {
    const std::optional<Instant> given = givenTime();
    arguments.insert(0, (Packer() << given).bytes());
    const Reply packed =
        co_await redis_.run(script, key("meta"), std::move(arguments), std::move(attachment));

    ScriptReply reply;
    Unpacker fields(packed.text);
    fields >> reply.status >> reply.now >> reply.stamp;
    reply.results = fields.raw();
    stampSeen_ = reply.stamp;
    if (!given) {
        redisAhead_ = reply.now - systemNow();
    }
    throwIfUnusable(reply.status);
    co_return reply;
}

const Workspace::Frame& Workspace::currentFrame() {
    const Instant minute = std::chrono::floor<std::chrono::minutes>(now());
    if (frame_.from == minute && frame_.policyStamp == rules_->policyStamp) {
        return frame_;
    }
    const Calendar& calendar = rules_->calendar;
    const QDate today = calendar.dateAt(minute);
    const QDate monday = today.addDays(1 - today.dayOfWeek());
    std::vector<std::string> weekSoFar;
    for (QDate day = monday; day <= today; day = day.addDays(1)) {
        weekSoFar.push_back(dayName(day));
    }
    frame_ = {minute, rules_->policyStamp, calendar.wallTimeAt(minute)};
    const QDate first = today.addDays(1 - today.day());
    frame_.packed.arrayOf(minute, minute + 1min, dayName(today), calendar.startOf(today),
                          calendar.startOf(today.addDays(1)), weekSoFar, calendar.startOf(monday),
                          calendar.startOf(monday.addDays(7)), monthName(today), calendar.startOf(first),
                          calendar.startOf(first.addMonths(1)));
    return frame_;
}

Task<ScriptReply> Workspace::runWithLimits(const Script& script, const PackArguments& pack) {
    if (!rules_) {
        co_await loadRules();
    }
    for (int attempt = 0; attempt < mostFrameAttempts; ++attempt) {
        const Frame& frame = currentFrame();
        LimitLists lists(frame.wallTime);
        Packer rest;
        pack(rest, lists);
        Packer arguments = frame.packed;
        lists.appendTo(arguments);
        ScriptReply reply = co_await run(script, arguments.raw(rest.bytes()).bytes());
        if (reply.status != ScriptReply::Status::WrongFrame) {
            co_return reply;
        }
    }
    throw Error("Redis's clock keeps jumping; set the time on its host.");
}

Task<> Workspace::scan(std::string hash, std::function<void(const std::string&, const std::string&)> visit) {
    std::unordered_set<std::string> seen; // HSCAN may repeat a field while the hash grows.
    std::string cursor = "0";
    do {
        const Reply page = co_await redis_.call(Command("HSCAN", key(hash), cursor, "COUNT", "1000"));
        cursor = page.items.at(0).text;
        const std::vector<Reply>& found = page.items.at(1).items;
        for (std::size_t index = 0; index + 1 < found.size(); index += 2) {
            if (seen.insert(found[index].text).second) {
                visit(found[index].text, found[index + 1].text);
            }
        }
    } while (cursor != "0");
}

} // namespace headgate
