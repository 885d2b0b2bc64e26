#include "core/alerts/alert_monitor.h"

#include "core/trends/outlook.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr std::size_t mostUsersWatched = 200;
constexpr Duration shareWindow = 1min;
constexpr Duration lossShownFor = 24h;

bool isWatchedBudget(const BucketReading& bucket) {
    // A plan's budget for each of its users is there to run out.
    return bucket.limit.unit() == Unit::Usd && bucket.limit.mode == Mode::Enforce && !bucket.owner.perUser &&
           bucket.capacity.count > 0;
}

std::vector<Subject> usersWithBudgets(const Policy& policy, const Inspection& readAlready) {
    std::vector<Subject> users;
    for (const auto& [name, user] : policy.users) {
        if (users.size() < mostUsersWatched && std::ranges::contains(user.limits, Unit::Usd, &Limit::unit)) {
            users.push_back({Subject::Kind::User, name});
        }
    }
    std::erase_if(users, [&](const Subject& user) {
        return std::ranges::contains(readAlready.subjects, user, &SubjectReading::subject);
    });
    return users;
}

double shareOf(AlertKind kind, const Totals& used) {
    const bool ofRefusals = kind == AlertKind::RefusedShareOver;
    const std::int64_t calls = used.requests + (ofRefusals ? used.refused : 0);
    return calls <= 0
               ? 0
               : static_cast<double>(ofRefusals ? used.refused : used.failed) / static_cast<double>(calls);
}

/// The last minute's share, if it has been over the alert's for as long as that asks. The samples tell, so a
/// console that has just been opened knows too.
std::optional<double> lastingShare(const Alert& alert, Samples samples) {
    const Series everyone(samples, {});
    const Instant now = samples.back()->at;
    std::optional<double> latest;
    for (std::size_t last = samples.size(), first = last - 1; last-- > 0;) {
        while (first > 0 && samples[last]->at - samples[first]->at < shareWindow) {
            --first;
        }
        const double share = shareOf(alert.when, everyone.between(first, last).value_or(Totals()));
        if (share <= alert.share) {
            break;
        }
        latest = latest.value_or(share);
        if (now - samples[last]->at >= alert.lasting) {
            return latest;
        }
    }
    return std::nullopt;
}

void addShareAlert(std::vector<ActiveAlert>& active, const Alert& alert, Samples samples) {
    if (const std::optional<double> share = lastingShare(alert, samples)) {
        const bool ofRefusals = alert.when == AlertKind::RefusedShareOver;
        active.push_back({fmt::format("{} {}", alertWords[alert.when], alert.share),
                          fmt::format("{:.0f}% of calls are {}.", *share * 100,
                                      ofRefusals ? "being refused" : "failing at the relay"),
                          {},
                          false,
                          ofRefusals ? Outcome::Refused : Outcome::Failed});
    }
}

/// Lost state and spent quotas, which need no rule in the policy.
void addAlertsWithoutRules(std::vector<ActiveAlert>& active, const Inspection& inspection) {
    if (const std::optional<Loss>& loss = inspection.loss; loss && inspection.now - loss->at < lossShownFor) {
        active.push_back(
            {"loss " + instantText(loss->at),
             fmt::format("{}, at {}. Budgets may have room that was spent.", loss->what,
                         inspection.rules->calendar.dateTimeAt(loss->at).toString("HH:mm t").toStdString()),
             {},
             true,
             {},
             true});
    }
    for (const SubjectReading& model : inspection.subjects) {
        if (model.adaptation.quotaSpentAt) {
            active.push_back(
                {"quota " + model.subject.key(),
                 fmt::format("The relay of {} says that its own quota is spent; top up that account.",
                             model.subject.name),
                 model.subject, true, Outcome::Failed});
        }
    }
}

} // namespace

void AlertMonitor::addBudgetAlerts(const Alert& alert, const std::vector<BucketStatus>& budgets,
                                   const Rules& rules, Instant now) {
    for (const auto& [bucket, isRefusing, runsOutAt] : budgets) {
        const double used = bucket.shareOf(bucket.used);
        std::string message;
        if (alert.when == AlertKind::BudgetUsedOver && used > alert.share) {
            message = fmt::format("A budget is {:.0f}% used ({}).", std::floor(used * 100), bucket.title());
        } else if (alert.when == AlertKind::BudgetRunsOutWithin && runsOutAt &&
                   *runsOutAt - now <= alert.within) {
            const char* format = *runsOutAt - now < 24h ? "HH:mm t" : "HH:mm t 'on' d MMMM";
            message = fmt::format("At this pace a budget runs out at {} ({}).",
                                  rules.calendar.dateTimeAt(*runsOutAt).toString(format).toStdString(),
                                  bucket.title());
        } else {
            continue;
        }
        const std::string id =
            fmt::format("{} {} {} {} {}", alertWords[alert.when], alert.share, alert.within.count(),
                        bucket.limit.bucketId(), bucket.subject.key());
        const auto known = wasTrueSince_.find(id);
        const Instant since = known == wasTrueSince_.end() ? now : known->second;
        trueSince_[id] = since;
        if (now - since >= alert.lasting) {
            active_.push_back({id, message, bucket.subject, used >= 1});
        }
    }
}

Task<std::vector<ActiveAlert>> AlertMonitor::read(Workspace& workspace, const Survey& live) {
    const RulesPtr rules = live.inspection.rules;
    const std::vector<Alert>& alerts = rules->policy->alerts;
    active_.clear();
    wasTrueSince_ = std::exchange(trueSince_, {});
    addAlertsWithoutRules(active_, live.inspection);
    if (alerts.empty()) {
        co_return active_;
    }

    const Duration reach = std::max(std::ranges::max(alerts, {}, &Alert::lasting).lasting + 2 * shareWindow,
                                    Outlook::paceWindow);
    const auto* resolution = std::find_if(resolutions.begin() + 1, resolutions.end() - 1,
                                          [&](const Resolution& each) { return each.reach() > reach; });
    if (!samples_ || samples_->step() != resolution->step) {
        samples_.emplace(*resolution);
    }
    co_await samples_->refresh(workspace, live, reach);
    Inspection listed;
    if (std::vector<Subject> users = usersWithBudgets(*rules->policy, live.inspection); !users.empty()) {
        listed = co_await inspect(workspace, std::move(users));
    }
    if (std::ranges::contains(alerts, AlertKind::BudgetRunsOutWithin, &Alert::when)) {
        co_await usualDays_.refresh(workspace, live.inspection);
        if (listed.rules) {
            co_await usualDays_.refresh(workspace, listed);
        }
    }
    const std::vector<const Sample*> samples = samples_->endingWith(live.sample);
    const std::vector<CallRecord> noCalls;
    const Outlook outlook(samples, noCalls, *rules, usualDays_);
    std::vector<BucketStatus> budgets;
    for (const Inspection* inspection : {&live.inspection, &std::as_const(listed)}) {
        for (const SubjectReading& subject : inspection->subjects) {
            for (const BucketReading& bucket : subject.buckets) {
                if (isWatchedBudget(bucket)) {
                    budgets.push_back(outlook.statusOf(bucket));
                }
            }
        }
    }
    for (const Alert& alert : alerts) {
        if (alert.when == AlertKind::BudgetUsedOver || alert.when == AlertKind::BudgetRunsOutWithin) {
            addBudgetAlerts(alert, budgets, *rules, live.sample.at);
        } else {
            addShareAlert(active_, alert, samples);
        }
    }
    std::ranges::stable_partition(active_, &ActiveAlert::isGrave);
    co_return active_;
}

} // namespace headgate
