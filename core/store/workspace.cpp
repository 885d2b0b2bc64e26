#include "core/store/workspace.h"

#include "core/store/policy_cache.h"
#include "core/store/protocol.h"

#include <re2/re2.h>

#include <unordered_set>

namespace headgate {
namespace {

constexpr int mostFrameAttempts = 4;
constexpr std::size_t mostKeysLearnt = 64;

} // namespace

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

std::string Workspace::key(std::string_view part) const {
    std::string whole;
    whole.reserve(prefix_.size() + part.size());
    whole.append(prefix_).append(part);
    return whole;
}

std::optional<Instant> Workspace::givenTime() const {
    return address_.givenTime ? address_.givenTime() : std::nullopt;
}

Instant Workspace::now() const {
    return givenTime().value_or(systemNow() + redisAhead_);
}

const Minute& Workspace::minute() {
    const Instant from = std::chrono::floor<std::chrono::minutes>(now());
    if (minute_.from == from && minute_.policyStamp == rules_->policyStamp) {
        return minute_;
    }
    const Calendar& calendar = rules_->calendar;
    const QDate today = calendar.dateAt(from);
    const QDate monday = today.addDays(1 - today.dayOfWeek());
    const QDate first = today.addDays(1 - today.day());
    const Frame frame{.from = from,
                      .before = from + 1min,
                      .day = today,
                      .week = monday,
                      .month = first,
                      .dayBegan = calendar.startOf(today),
                      .dayEnds = calendar.startOf(today.addDays(1)),
                      .weekBegan = calendar.startOf(monday),
                      .weekEnds = calendar.startOf(monday.addDays(7)),
                      .monthBegan = calendar.startOf(first),
                      .monthEnds = calendar.startOf(first.addMonths(1)),
                      .callsKept = rules_->policy->journalCalls};
    minute_ = {from, today, calendar.wallTimeAt(from), rules_->policyStamp, pack(frame)};
    return minute_;
}

// Time zones are slow to ask.
QDate Workspace::dayAt(Instant time) {
    const Minute& current = minute();
    return time >= current.from && time < current.from + 1min ? current.day : rules_->calendar.dateAt(time);
}

Task<Instant> Workspace::askTime() {
    const Reply time = co_await redis_.call(Command("TIME"));
    redisAhead_ = Instant(time.items.at(0).number() * 1s + time.items.at(1).number() * 1us) - systemNow();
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
    if (status == ScriptReply::Status::OlderFormat) {
        throw OlderFormat(
            "The workspace '{0}' is in an older format; stop its older gateways, and run 'headgatectl "
            "migrate --workspace {0}'.",
            name());
    }
}

Task<PolicyPtr> Workspace::loadPolicy(PolicyVersion version) {
    Reply document = co_await redis_.call(Command("HGET", key("policies"), std::to_string(version)));
    if (document.isNil()) {
        throw BadInput("There is no version {} of the policy; 'headgatectl policy history' lists those that "
                       "are kept.",
                       version);
    }
    try {
        co_return co_await sharedPolicy(std::move(document.text));
    } catch (const BadInput& error) {
        throw UnreadablePolicy(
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
    const Reply meta = co_await redis_.call(
        Command("HMGET", key("meta"), "format", "migration", "version", "stamp", "applied", "keys_changed"));
    const std::int64_t format = meta.items.at(0).number();
    if (meta.items.at(0).isNil()) {
        throwIfUnusable(ScriptReply::Status::NoWorkspace);
    } else if (format > workspaceFormat) {
        throwIfUnusable(ScriptReply::Status::NewerFormat);
    } else if (format < workspaceFormat || !meta.items.at(1).isNil()) {
        throwIfUnusable(ScriptReply::Status::OlderFormat);
    }
    const std::int64_t stamp = stampSeen_ = meta.items.at(3).number();
    const std::int64_t policyStamp = meta.items.at(4).number();
    if (rules_ && rules_->stamp == stamp) {
        co_return;
    }
    std::shared_ptr<Rules> fresh;
    if (rules_ && rules_->policyStamp == policyStamp) {
        fresh = std::make_shared<Rules>(*rules_);
    } else {
        fresh = std::make_shared<Rules>(co_await readPolicyRules(meta.items.at(2).number()));
    }
    Rules& rules = *fresh;
    rules.stamp = stamp;
    rules.policyStamp = policyStamp;
    rules.keysStamp = meta.items.at(5).number();
    rules.blocks.clear();
    co_await scan("blocks", [&rules](const std::string& subject, const std::string& record) {
        rules.blocks[rules.lineage.subjectOf(subject)] = unpack<Block>(record);
    });
    rules_ = std::move(fresh);
}

// If a later policy has come meanwhile, the lineage is that one's. The stamp is then old, and no call is
// admitted.
Task<Rules> Workspace::readPolicyRules(PolicyVersion version) {
    PolicyPtr policy;
    try {
        policy = co_await loadPolicy(version);
    } catch (const BadInput&) {
        throw UnreadablePolicy(
            "Redis has dropped version {} of the policy; apply a policy again, with --force.", version);
    }
    const Reply stored = co_await redis_.call(Command("HGET", key("meta"), "lineage"));
    LineageRecord lineage = stored.isNil() ? LineageRecord() : unpack<LineageRecord>(stored.text);
    Rules rules{policy, version, Calendar(policy->timezone, lineage.zoneChange)};
    rules.lineage = {std::move(lineage.aliases), std::move(lineage.zoneChange)};
    for (const auto& [name, plan] : policy->plans) {
        for (const Limit& limit : plan.limits) {
            if (!limit.model.empty()) {
                rules.modelsLimitedPerUser.insert(limit.model);
            }
        }
    }
    co_return rules;
}

// While a Cluster's slot moves, its keys are on two nodes, and a script would take those on the other for
// missing. Redis puts off a command that names a present and an absent key until the move is over. The first
// six are in the order that resources/lua/modules/sum.lua expects.
std::vector<std::string> Workspace::keysFor(const Script& script, const ScriptOrder& order) {
    std::vector<std::string> keys;
    const auto add = [&](const auto& names) {
        for (const auto& each : names) {
            keys.push_back(key(each));
        }
    };
    keys.reserve(6);
    add(std::array{"meta", "absent", "subjects", "writers", "calls"});
    add(order.keys);
    if (order.lightScript == nullptr) {
        add(std::array{"reports", "unconfirmed", "receipts", "deadlines", "holds:external", "actions"});
        add(keysLearnt_[&script]);
    }
    return keys;
}

Task<ScriptReply> Workspace::send(const Script& script, ScriptOrder order, std::string envelope,
                                  bool isTimeGiven) {
    const Script& chosen = order.lightScript == nullptr ? script : *order.lightScript;
    while (true) {
        std::vector<std::string> arguments{envelope, order.fields};
        arguments.append_range(order.attachments);
        const Reply packed = co_await redis_.run(chosen, keysFor(script, order), std::move(arguments));

        ScriptReply reply;
        Unpacker fields(packed.text);
        fields >> reply.status >> reply.now >> reply.stamp;
        reply.results = fields.raw();
        stampSeen_ = reply.stamp;
        if (!isTimeGiven) {
            redisAhead_ = reply.now - systemNow();
        }
        throwIfUnusable(reply.status);
        if (reply.status != ScriptReply::Status::Undeclared) {
            co_return reply;
        }
        std::vector<std::string>& learnt = keysLearnt_[&script];
        if (learnt.size() >= mostKeysLearnt) {
            order.keys.append_range(std::exchange(learnt, {}));
        }
        learnt.push_back(Unpacker(reply.results).next<std::string>());
    }
}

Task<ScriptReply> Workspace::run(const Script& script, ScriptOrder order) {
    const Envelope envelope{.givenTime = givenTime(), .writer = order.writer};
    return send(script, std::move(order), pack(envelope), envelope.givenTime.has_value());
}

Task<ScriptReply> Workspace::runWithLimits(const Script& script, const MakeOrder& makeOrder) {
    if (!rules_) {
        co_await loadRules();
    }
    for (int attempt = 0; attempt < mostFrameAttempts; ++attempt) {
        Envelope envelope{.givenTime = givenTime(), .frame = minute().frame};
        LimitLists lists(*rules_, minute_);
        ScriptOrder order = makeOrder(lists);
        envelope.lists = lists.take();
        envelope.writer = std::move(order.writer);
        if (order.openings != nullptr) {
            envelope.openings = *order.openings;
        }
        ScriptReply reply =
            co_await send(script, std::move(order), pack(envelope), envelope.givenTime.has_value());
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
