#include "core/migration/migration.h"

#include "core/ledger/stored_periods.h"
#include "core/migration/old_records.h"
#include "core/store/linker.h"
#include "core/store/records.h"
#include "core/store/subject_record.h"

#include <algorithm>
#include <ranges>

namespace headgate {

/// The field `migration` of `meta`.
struct Migration::Progress {
    std::int64_t steps = 0;
    QDate day;
    std::string hash{firstHash}; ///< Empty once only the journal is left.
    std::string cursor = "0";
    std::int64_t written = 0; ///< Fields of that hash.
    std::int64_t writtenBeforePass = -1;

    BOOST_DESCRIBE_CLASS(Progress, (), (steps, day, hash, cursor, written, writtenBeforePass), (), ())
};

namespace {

constexpr const char* recordsPerStep = "1000";
constexpr const char* entriesPerStep = "100";
constexpr std::size_t wordsPerCommand = 2000; // Lua's unpack() fails at 8,000 values.
constexpr Duration pauseWhileWaiting = 250ms;
constexpr int pausesBeforeTakingOver = 8;

/// Empty before the first step, and nothing if there is no step to take.
Task<std::optional<std::string>> storedProgress(Workspace& workspace) {
    const Reply meta =
        co_await workspace.redis().call(Command("HMGET", workspace.key("meta"), "format", "migration"));
    const std::int64_t format = meta.items.at(0).number();
    const bool isDue = format == 1 || (format == workspaceFormat && !meta.items.at(1).isNil());
    co_return isDue ? std::optional(meta.items.at(1).text) : std::nullopt;
}

Task<std::optional<Calendar>> calendarOfPolicy(Workspace& workspace, PolicyVersion version) {
    try {
        const PolicyPtr policy = co_await workspace.loadPolicy(version);
        co_return Calendar(policy->timezone);
    } catch (const RedisError&) {
        throw;
    } catch (const Error&) {
        co_return std::nullopt; // A policy that cannot be read can be replaced only after the migration.
    }
}

std::string hashAfter(const std::set<std::string>& laterHashes, const std::string& hash) {
    const auto next = hash == firstHash ? laterHashes.begin() : laterHashes.upper_bound(hash);
    return next == laterHashes.end() ? "" : *next;
}

/// Returns once the migration is done, or nobody seems to work on it.
Task<> watchAnother(Workspace& workspace, const OnMigrating& onMigrating) {
    Event never(Executor::current());
    std::optional<std::string> last = co_await storedProgress(workspace);
    for (int pauses = 0; last && pauses < pausesBeforeTakingOver;) {
        onMigrating(Migration::State::WaitsForAnother);
        co_await never.wait(pauseWhileWaiting);
        std::optional<std::string> latest = co_await storedProgress(workspace);
        pauses = latest == last ? pauses + 1 : 0;
        last = std::move(latest);
    }
}

} // namespace

Task<Migration::State> Migration::step() {
    const std::optional<std::string> stored = co_await storedProgress(workspace_);
    if (!stored) {
        co_return State::Done;
    }
    Progress progress = stored->empty() ? Progress() : unpack<Progress>(*stored);
    if (stored->empty() || *stored != lastWritten_) {
        co_await readFacts(progress);
    }
    std::vector<Command> commands;
    if (stored->empty()) {
        progress.day = facts_.day;
        commands.emplace_back("HSET", "meta", "format", std::to_string(workspaceFormat));
    } else if (!progress.hash.empty()) {
        commands = co_await convertHash(progress);
    } else if (commands = co_await convertJournal(); commands.empty()) {
        commands = co_await finish();
        const State state = co_await commit(*stored, std::move(commands));
        co_return state == State::Working ? State::Done : state;
    }
    ++progress.steps;
    std::string next = pack(progress);
    commands.emplace_back("HSET", "meta", "migration", next);
    const State state = co_await commit(*stored, std::move(commands));
    // Until the first step, older gateways may have changed what was read.
    lastWritten_ = state == State::Working && !stored->empty() ? std::move(next) : "";
    co_return state;
}

Task<> Migration::readFacts(const Progress& progress) {
    now_ = co_await workspace_.askTime();
    const Reply meta =
        co_await workspace_.redis().call(Command("HMGET", workspace_.key("meta"), "version", "calls"));
    calendar_ = co_await calendarOfPolicy(workspace_, meta.items.at(0).number());
    knowsTimeZone_ = calendar_.has_value();
    if (!knowsTimeZone_) {
        calendar_.emplace("UTC");
    }
    facts_.day = progress.day.isValid() ? progress.day : calendar_->dateAt(now_);
    facts_.calls = meta.items.at(1).number();
    facts_.periods = co_await storedPeriods(workspace_);
    laterHashes_ = co_await laterHashes(workspace_, facts_);
}

// A cursor means nothing to a Redis that has restarted or failed over. So a hash is done only when all of its
// fields have been written, or when a whole pass has found none to convert.
Task<std::vector<Command>> Migration::convertHash(Progress& progress) {
    const std::string key = workspace_.key(progress.hash);
    std::vector<Command> commands;
    if (progress.cursor == "0") {
        const Reply size = co_await workspace_.redis().call(Command("HLEN", key));
        if (progress.written >= size.integer || progress.written == progress.writtenBeforePass) {
            progress = {progress.steps, progress.day, hashAfter(laterHashes_, progress.hash)};
            co_return commands;
        }
        progress.writtenBeforePass = progress.written;
    }
    const Reply page =
        co_await workspace_.redis().call(Command("HSCAN", key, progress.cursor, "COUNT", recordsPerStep));
    HashWrites writes = co_await convertPage(workspace_, facts_, progress.hash, page.items.at(1).items);
    progress.written += std::ssize(writes.at(progress.hash)) / 2;
    progress.cursor = page.items.at(0).text;
    for (auto& [hash, words] : writes) {
        for (const auto& some : words | std::views::chunk(wordsPerCommand)) {
            commands.emplace_back("HSET", hash).words.append_range(some | std::views::as_rvalue);
        }
    }
    co_return commands;
}

Task<std::vector<Command>> Migration::convertJournal() {
    RedisConnection& redis = workspace_.redis();
    const Reply last =
        co_await redis.call(Command("XREVRANGE", workspace_.key("calls"), "+", "-", "COUNT", "1"));
    std::string after = last.items.empty() ? "-" : '(' + last.items.front().items.at(0).text;
    std::vector<Command> commands;
    while (commands.empty()) {
        const Reply entries = co_await redis.call(
            Command("XRANGE", workspace_.key("journal"), after, "+", "COUNT", entriesPerStep));
        if (entries.items.empty()) {
            break;
        }
        for (const Reply& old : entries.items) {
            after = '(' + old.items.at(0).text;
            try {
                auto [endedAt, records] = convertJournalEntry(old.items.at(1).items.at(1).text, *calendar_);
                commands.emplace_back("XADD", "calls", old.items.at(0).text, std::to_string(countOf(endedAt)),
                                      std::move(records));
            } catch (const DamagedRecord&) {
                continue; // The ledger has its calls.
            }
        }
    }
    co_return commands;
}

Task<std::vector<Command>> Migration::finish() {
    RedisConnection& redis = workspace_.redis();
    const Reply meta = co_await redis.call(
        Command("HMGET", workspace_.key("meta"), "stamp", "basis", "lost_at", "booked_on"));
    const Reply totals = co_await redis.call(Command("HKEYS", workspace_.key("totals")));
    const std::int64_t stamp =
        std::max(meta.items.at(0).number() + 1, countOf(co_await workspace_.askTime()));
    // Since a loss, a subject may have spend in the ledger and no record.
    const std::int64_t basis =
        knowsTimeZone_ ? std::max(meta.items.at(1).number(), meta.items.at(2).number()) : stamp;

    // A new `applied` has limits on single models take their totals from the ledger.
    std::vector<Command> commands;
    commands.emplace_back("HSET", "meta", "folded", std::to_string(facts_.calls), "stamp",
                          std::to_string(stamp), "applied", std::to_string(stamp), "basis",
                          std::to_string(basis));
    if (!meta.items.at(3).isNil()) {
        commands.emplace_back("HSET", "meta", "has_subjects", "1");
    }
    // Format 1 also scheduled the ledgers of days without a call, which would now pass for lost.
    for (const std::string& period : facts_.periods) {
        if (!std::ranges::contains(totals.items, period, &Reply::text)) {
            commands.emplace_back("ZREM", "retire", "ledger:" + period);
        }
    }
    commands.emplace_back("UNLINK", "journal");
    commands.emplace_back("UNLINK", "stored");
    commands.emplace_back("HDEL", "meta", "day", "floors", "migration");
    co_return commands;
}

// Each command's key is named without the workspace's prefix. Workspace::keysFor says why `absent` is
// declared.
Task<Migration::State> Migration::commit(std::string expected, std::vector<Command> commands) {
    static const Script script = linkScript("migrate");
    std::vector<std::string> keys{workspace_.key("meta"), workspace_.key("writers"),
                                  workspace_.key("absent")};
    std::vector<std::string> arguments{std::move(expected), std::to_string(countOf(now_))};
    for (Command& command : commands) {
        std::string& key = command.words.at(1);
        key = workspace_.key(key);
        if (!std::ranges::contains(keys, key)) {
            keys.push_back(key);
        }
        arguments.push_back(std::to_string(command.words.size()));
        arguments.append_range(command.words | std::views::as_rvalue);
    }
    const Reply outcome = co_await workspace_.redis().run(script, std::move(keys), std::move(arguments));
    if (outcome.text == "done") {
        co_return State::Working;
    }
    co_return outcome.text == "in use" ? State::WaitsForOlderGateways : State::WaitsForAnother;
}

std::string migrationText(const Workspace& workspace, Migration::State state) {
    switch (state) {
    case Migration::State::Working:
        return fmt::format("Migrating the workspace '{}' to format {}; calls pause until that is done.",
                           workspace.name(), workspaceFormat);
    case Migration::State::WaitsForOlderGateways:
        return fmt::format(
            "The workspace '{}' cannot be migrated while an older gateway uses it; stop all older "
            "gateways and consoles. One that was killed counts for {} more.",
            workspace.name(), roughDuration(leaseLength));
    case Migration::State::WaitsForAnother:
        return fmt::format("Another program is migrating the workspace '{}'; calls pause until that is done.",
                           workspace.name());
    case Migration::State::Done:
        break;
    }
    return fmt::format("The workspace '{}' is in format {}.", workspace.name(), workspaceFormat);
}

Task<bool> needsMigration(Workspace& workspace) {
    const std::optional<std::string> progress = co_await storedProgress(workspace);
    co_return progress.has_value();
}

Task<> migrate(Workspace& workspace, OnMigrating onMigrating) {
    Event never(Executor::current());
    for (Migration migration(workspace);;) {
        const Migration::State state = co_await migration.step();
        if (state == Migration::State::Done) {
            co_return;
        }
        if (state == Migration::State::WaitsForAnother) {
            co_await watchAnother(workspace, onMigrating);
            continue;
        }
        onMigrating(state);
        if (state == Migration::State::WaitsForOlderGateways) {
            co_await never.wait(pauseWhileWaiting);
        }
    }
}

Task<> migrateUnlessInUse(Workspace& workspace) {
    return migrate(workspace, [&workspace, waiting = Stopwatch()](Migration::State state) {
        if (state == Migration::State::WaitsForOlderGateways && waiting.elapsed() > leaseLength + 1s) {
            throw OlderFormat("{}", migrationText(workspace, state));
        }
    });
}

} // namespace headgate
