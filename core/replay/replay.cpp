#include "core/replay/replay.h"

#include "core/base/decimal.h"
#include "core/replay/player.h"

#include <algorithm>
#include <future>
#include <set>

namespace headgate {
namespace {

constexpr std::int64_t partsOfSpan = 40;
constexpr std::size_t mostListed = 20;

using Counts = std::map<std::string_view, BeforeAfter<std::int64_t>>;

ReplayTotals totalsOf(const Recording& recording, const std::vector<Fate>& fates, Instant from) {
    ReplayTotals totals{.refusalsOverTime = std::vector<std::int64_t>(partsOfSpan)};
    std::set<std::string_view> usersRefused;
    std::vector<Duration> waits;
    const Duration part = (recording.to - from) / partsOfSpan + 1us;
    for (std::size_t index = 0; index < fates.size(); ++index) {
        const RecordedCall& call = recording.calls[index];
        totals.spent += fates[index].cost;
        if (fates[index].model.empty()) {
            ++totals.refused;
            ++totals.refusalsOverTime.at(
                static_cast<std::size_t>(std::min((call.arrivedAt - from) / part, partsOfSpan - 1)));
            usersRefused.insert(call.user);
        } else if (fates[index].waited > 0s) {
            waits.push_back(fates[index].waited);
        }
    }
    totals.usersRefused = std::ssize(usersRefused);
    totals.waited = std::ssize(waits);
    if (!waits.empty()) {
        std::ranges::sort(waits);
        totals.medianWait = waits[waits.size() / 2];
        totals.longestWait = waits.back();
    }
    return totals;
}

std::vector<ReplayReport::Count> ranked(const Counts& counts) {
    std::vector<ReplayReport::Count> list;
    for (const auto& [name, calls] : counts) {
        list.push_back({std::string(name), calls});
    }
    std::ranges::stable_sort(
        list, {}, [](const ReplayReport::Count& count) { return count.calls.before - count.calls.after; });
    list.resize(std::min(list.size(), mostListed));
    return list;
}

void rank(ReplayReport& report, const Recording& recording, const BeforeAfter<Performance>& played) {
    Counts users;
    Counts causes;
    Counts models;
    const auto count = [&](const std::vector<Fate>& fates, std::int64_t BeforeAfter<std::int64_t>::* side) {
        for (std::size_t index = 0; index < fates.size(); ++index) {
            if (const Fate& fate = fates[index]; fate.model.empty()) {
                ++(users[recording.calls[index].user].*side);
                ++(causes[fate.refusedBy].*side);
            } else {
                ++(models[fate.model].*side);
            }
        }
    };
    count(played.before.fates, &BeforeAfter<std::int64_t>::before);
    count(played.after.fates, &BeforeAfter<std::int64_t>::after);
    std::erase_if(users, [](const auto& entry) { return entry.second.after <= entry.second.before; });
    report.refusalsByUser = ranked(users);
    report.refusalsByCause = ranked(causes);
    report.callsByModel = ranked(models);
}

std::vector<std::string> assumptionsOf(const ReplayReport& report, const Recording& recording,
                                       bool hasGuessedRoutes) {
    const auto number = [](std::int64_t count) { return groupThousands(std::to_string(count)); };
    std::vector<std::string> notes;
    if (recording.journalIsShorter) {
        notes.emplace_back("The journal reaches back no further.");
    }
    if (report.refusedAtTheTime > 0) {
        notes.push_back(
            fmt::format("Calls that were refused at the time ({}) are taken to be like their user's "
                        "answered calls in the length of their reply.",
                        number(report.refusedAtTheTime)));
    }
    if (hasGuessedRoutes) {
        notes.emplace_back(
            "Prompts are not recorded, so a route that reads them takes only the calls that took a "
            "route with the same conditions.");
    }
    if (recording.leftOut > 0) {
        notes.push_back(fmt::format("Calls that were blocked or made no sense ({}) are left out.",
                                    number(recording.leftOut)));
    }
    if (report.totals.before.waited + report.totals.after.waited > 0) {
        notes.emplace_back(
            "Waiting calls go by priority and arrival, where gateways also let users take turns.");
    }
    notes.emplace_back(
        "Calendar limits start from the ledger as it stood then, and other limits full. Resets and "
        "grants are left out. Callers and relays do as they did, whatever they are answered.");
    return notes;
}

} // namespace

ReplayReport replay(const EventLoop& loop, Workspace& workspace, const Recording& recording,
                    const PolicyPtr& other, const std::stop_token& stop, const OnProgress& onProgress) {
    ReplayReport report{recording.from, recording.to, std::ssize(recording.calls)};
    if (recording.calls.empty()) {
        return report;
    }
    report.from = recording.calls.front().arrivedAt;
    report.refusedAtTheTime = std::ranges::count_if(recording.calls, &RecordedCall::wasRefused);

    const PolicyPtr& current = recording.rules->policy;
    const OpeningTotals opening = loop.wait(readOpeningTotals(workspace, recording, {current, other}));
    std::atomic<std::size_t> done = 0;
    const OnPlayed onPlayed = [&](std::size_t calls) {
        if (stop.stop_requested()) {
            throw Cancelled();
        }
        if (onProgress) {
            onProgress(static_cast<double>(done += calls) / static_cast<double>(2 * report.calls));
        }
    };
    std::future<Performance> before =
        std::async(std::launch::async, [&] { return play(recording, opening, *current, onPlayed); });
    BeforeAfter<Performance> played{.after = play(recording, opening, *other, onPlayed)};
    played.before = before.get();

    report.totals = {totalsOf(recording, played.before.fates, report.from),
                     totalsOf(recording, played.after.fates, report.from)};
    rank(report, recording, played);
    report.assumptions =
        assumptionsOf(report, recording, played.before.hasGuessedRoutes || played.after.hasGuessedRoutes);
    return report;
}

} // namespace headgate
