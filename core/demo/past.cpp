#include "core/demo/past.h"

#include "core/admin/edits.h"
#include "core/demo/bulk_ledger.h"
#include "core/demo/past_samples.h"
#include "core/gateway/call_plan.h"
#include "core/ledger/history.h"
#include "core/relay/api_request.h"

#include <random>
#include <ranges>

namespace headgate {
namespace {

constexpr double dailyNoise = 0.08;

/// As coarse as each resolution of the history allows without a gap in its charts.
Duration stepAtAge(Duration age) {
    if (age > resolutions[2].reach() + 1h) {
        return 1h;
    }
    return age > resolutions[1].reach() + 4min ? 4min : 30s;
}

/// Where an actor's calls go under one version of the policy.
struct Booking {
    const Actor* actor;
    const Price* price;
    Posting blank;
    std::vector<PastSamples::Tally*> tallies;
};

Posting blankPosting(const Policy& policy, const Caller& caller, const Actor& actor, const CallPlan& plan) {
    Attribution attribution{.plan = caller.plan,
                            .team = caller.team,
                            .service = caller.service,
                            .tag = actor.pattern.tag,
                            .route = plan.routeText};
    if (!caller.service.empty()) {
        const Caller service = serviceCaller(policy, caller.service);
        attribution.servicePlan = service.plan;
        attribution.serviceTeam = service.team;
    }
    const std::string user = caller.subject().key();
    const std::string packed = pack(attribution);
    const std::string& model = plan.candidates.front().target.name;
    return {1,
            {.user = user,
             .key = caller.key,
             .attribution = packed,
             .model = model,
             .relay = policy.models.find(model)->relay,
             .isWithdrawn = true}};
}

Totals totalsOfCalls(const CallPattern& pattern, const Price& price, std::int64_t calls,
                     std::int64_t unreported) {
    const Usage usage = pattern.usageOf(pattern.input, pattern.output);
    const std::int64_t fee = price.feesFor({}).nanos();
    const std::int64_t cost = price.cost(usage).nanos() + fee;
    return {.requests = calls,
            .input = usage.input * calls,
            .output = usage.output * calls,
            .cached = usage.cached * calls,
            .spent = Money::fromNanos(cost * calls),
            .estimated = Money::fromNanos(cost * unreported),
            .cacheWrite = usage.cacheWrite * calls,
            .fees = Money::fromNanos(fee * calls)};
}

class Past {
public:
    Past(WorkspaceAddress address, const Policy& policy, Instant end)
        : end_(end), calendar_(policy.timezone), revisions_(revisionsLeadingTo(policy)),
          tallies_(revisions_.back().policy), workspace_(withOwnTime(std::move(address))) {}

    Task<CastKeys> write() {
        const QDate today = calendar_.dateAt(end_);
        for (int daysAgo = demoHistoryDays; daysAgo >= 0; --daysAgo) {
            time_ = calendar_.startOf(today.addDays(-daysAgo));
            co_await makeChanges(daysAgo);
            sumDay(today.addDays(-daysAgo), daysAgo);
        }
        time_ = end_;
        co_await writeBulkLedger(workspace_, postings_, today);
        co_await storeSamples(workspace_, samples_);
        co_return keys_;
    }

private:
    WorkspaceAddress withOwnTime(WorkspaceAddress address) {
        address.givenTime = [this] { return time_; };
        return address;
    }

    Task<> makeChanges(int daysAgo) {
        const auto revision = std::ranges::find(revisions_, daysAgo, &PolicyRevision::daysAgo);
        bool hasChanged = revision != revisions_.end();
        if (hasChanged) {
            policy_ = &revision->policy;
            const PolicyEdit edit{*policy_, std::nullopt, "the Demo", revision->reason};
            co_await applyPolicy(workspace_, edit);
        }
        for (const Actor& actor : demoCast()) {
            if (actor.joinedDaysAgo == daysAgo) {
                co_await keys_.issueTo(workspace_, actor);
                hasChanged = true;
            }
        }
        if (hasChanged) {
            routeCast(daysAgo);
        }
    }

    void routeCast(int daysAgo) {
        bookings_.clear();
        for (const Actor& actor : demoCast()) {
            if (actor.joinedDaysAgo >= daysAgo) {
                Caller caller = actor.callerUnder(*policy_);
                caller.key = keys_.idOf(actor);
                const ApiRequest request(actor.pattern.requestBody());
                const Posting blank =
                    blankPosting(*policy_, caller, actor, routeCall(*policy_, caller, {}, request, 0));
                bookings_.emplace_back(&actor, &policy_->models.find(blank.model)->price, blank,
                                       tallies_.talliesOf(caller, blank.model));
            }
        }
    }

    std::int64_t roundedByChance(double expected) {
        return static_cast<std::int64_t>(expected + std::uniform_real_distribution()(random_));
    }

    void sumDay(QDate day, int daysAgo) {
        std::vector<Actor> cast;
        for (const Booking& booking : bookings_) {
            // Today has no noise, so that it runs on into the live traffic.
            const double noise = daysAgo == 0 ? 0 : std::normal_distribution(0.0, dailyNoise)(random_);
            cast.emplace_back(booking.actor->asOf(daysAgo)).callsPerMinute *= 1 + noise;
        }
        tallies_.beginDay(day);
        const Instant dayEnd = std::min(calendar_.startOf(day.addDays(1)), end_);
        std::optional<QDate> utcDay;
        for (Instant from = calendar_.startOf(day); from < dayEnd;) {
            const Duration step = stepAtAge(end_ - from);
            const Instant to = std::min(from + step - from.time_since_epoch() % step, dayEnd);
            const QDate inUtc = QDate::fromStdSysDays(std::chrono::floor<std::chrono::days>(from));
            if (std::exchange(utcDay, inUtc) != inUtc) {
                openPostings(day, inUtc);
            }
            sumStep(cast, calendar_.wallTimeAt(from + (to - from) / 2), to - from);
            if (end_ - to < resolutions.back().reach()) {
                samples_.push_back(tallies_.take(to - 1us, to - from));
            }
            from = to;
        }
        std::erase_if(postings_, [](const Posting& posting) { return posting.totals.requests == 0; });
    }

    void openPostings(QDate day, QDate utcDay) {
        for (const Booking& booking : bookings_) {
            Posting& posting = postings_.emplace_back(booking.blank);
            posting.day = day;
            posting.utcDay = utcDay;
        }
    }

    void sumStep(const std::vector<Actor>& cast, WallTime time, Duration span) {
        for (const auto& [actor, booking, posting] :
             std::views::zip(cast, bookings_, std::span(postings_).last(cast.size()))) {
            const std::int64_t calls = roundedByChance(actor.callsPerMinuteAt(time) * toSeconds(span) / 60);
            const std::int64_t unreported =
                roundedByChance(static_cast<double>(calls) * actor.pattern.unreportedShare);
            const Totals used = totalsOfCalls(actor.pattern, *booking.price, calls, unreported);
            posting.totals.add(used);
            PastSamples::count(booking.tallies, used);
        }
    }

    Instant end_;
    Calendar calendar_;
    std::vector<PolicyRevision> revisions_;
    PastSamples tallies_;
    std::optional<Instant> time_;
    Workspace workspace_;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the past is the same at each start.
    std::mt19937 random_{demoHistoryDays};

    const Policy* policy_ = nullptr;
    CastKeys keys_;
    std::vector<Booking> bookings_;
    std::vector<Posting> postings_;
    std::vector<Sample> samples_;
};

} // namespace

Task<CastKeys> writeDemoPast(WorkspaceAddress address, Policy policy, Instant end) {
    Past past(std::move(address), policy, end);
    co_return co_await past.write();
}

} // namespace headgate
