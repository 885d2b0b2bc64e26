#include "core/limiter/survey.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t topSpenders = 16;

std::optional<double> fillOf(const SubjectReading& reading) {
    const BucketReading* tightest = reading.tightest();
    return tightest == nullptr ? std::nullopt : std::optional(tightest->fill());
}

bool isGroup(const Subject& subject) {
    return subject.kind == Subject::Kind::Plan || subject.kind == Subject::Kind::Team;
}

std::map<std::string, Totals> totalsByModel(const LedgerRows& everyone) {
    std::map<std::string, Totals> totals;
    for (const LedgerRow& row : everyone) {
        totals[row.model].add(row.totals);
    }
    return totals;
}

/// The policy's models or, if a sample cannot keep them all, the most used.
std::set<std::string> modelsToSample(const Policy& policy, const LedgerRows& everyone) {
    std::vector<std::string> names(std::from_range, policy.models | std::views::keys);
    if (names.size() > Sample::mostModels) {
        std::map<std::string, Totals> totals = totalsByModel(everyone);
        std::ranges::stable_sort(names, std::greater(), [&totals](const std::string& name) {
            return std::pair(totals[name].spent, totals[name].requests);
        });
        names.resize(Sample::mostModels);
    }
    return {std::from_range, names};
}

/// The subjects that have lines of their own in today's ledger and in a sample. Everyone comes first.
struct Sampled {
    std::vector<Subject> subjects;
    std::vector<Account> accounts;
    std::vector<LedgerRows> rows;
    std::set<std::string> models;

    const LedgerRows* rowsOf(const Subject& subject) const {
        const auto found = std::ranges::find(subjects, subject);
        return found == subjects.end() ? nullptr : &rows[static_cast<std::size_t>(found - subjects.begin())];
    }
};

Sample sampleOf(const Inspection& inspection, const Sampled& sampled, std::map<std::string, Totals> byModel) {
    Sample sample{.at = inspection.now,
                  .day = sampled.accounts.front().period,
                  .today = totalOf({}, sampled.rows.front()),
                  .fill = fillOf(inspection.subjects.front()),
                  .waiting = inspection.load.waiting,
                  .longestWait = inspection.longestWait()};
    for (const SubjectReading& reading : inspection.subjects | std::views::drop(1)) {
        const Subject& subject = reading.subject;
        if (subject.kind == Subject::Kind::Model) {
            if (sampled.models.contains(subject.name)) {
                sample.models.emplace_back(subject.name, byModel[subject.name], fillOf(reading),
                                           reading.allowedPerMinute());
            }
        } else if (!isGroup(subject)) {
            sample.users.emplace_back(subject.qualifiedName(), totalOf(subject, *sampled.rowsOf(subject)),
                                      fillOf(reading));
        } else if (sample.groups.size() < Sample::mostModels) {
            sample.groups.emplace_back(subject.key(), totalOf(subject, *sampled.rowsOf(subject)),
                                       fillOf(reading));
        }
    }
    for (const auto& [subject, rows] : std::views::zip(sampled.subjects, sampled.rows)) {
        if (isGroup(subject) && !std::ranges::contains(sample.groups, subject.key(), &Sample::Line::name)) {
            sample.groups.emplace_back(subject.key(), totalOf(subject, rows));
        }
    }
    sample.listsAllUsers = sample.usersAddUp();
    return sample;
}

Task<Survey> surveyOn(Workspace& workspace, RulesPtr rules, const std::string& day,
                      const std::vector<std::string>& moreUsers, SurveyExtent extent) {
    const LedgerView ledger = co_await LedgerView::open(workspace);
    std::vector<Subject> users;
    for (const std::string& key : co_await ledger.topSpenders(day, topSpenders)) {
        users.push_back(rules->lineage.subjectOf(key));
    }
    for (const std::string& name : moreUsers) {
        if (Subject user = Subject::ofUser(name); !std::ranges::contains(users, user)) {
            users.push_back(std::move(user));
        }
    }
    std::vector<Subject> subjects = sharedSubjects(*rules->policy);
    Sampled sampled{{Subject()}};
    std::ranges::copy_if(subjects, std::back_inserter(sampled.subjects), isGroup);
    if (const Policy& policy = *rules->policy; policy.teams.size() <= Sample::mostModels) {
        for (const auto& [name, team] : policy.teams) {
            if (team.limits.empty()) {
                sampled.subjects.push_back({Subject::Kind::Team, name});
            }
        }
    }
    sampled.subjects.resize(std::min(sampled.subjects.size(), 1 + Sample::mostModels));
    sampled.subjects.append_range(users);
    for (const Subject& subject : sampled.subjects) {
        sampled.accounts.push_back(accountOf(rules->lineage, day, subject));
    }
    sampled.rows = co_await ledger.read(sampled.accounts);
    sampled.models = modelsToSample(*rules->policy, sampled.rows.front());
    if (extent == SurveyExtent::Sample) {
        std::erase_if(subjects, [&](const Subject& subject) {
            return subject.kind == Subject::Kind::Model ? !sampled.models.contains(subject.name)
                                                        : sampled.rowsOf(subject) == nullptr;
        });
    }
    subjects.append_range(users);

    // Read last, so that a hold which a gateway books meanwhile is not counted twice.
    Survey survey;
    survey.inspection = co_await inspect(workspace, std::move(subjects));
    ledger.post(postingsIn(survey.inspection.lapsedRecords), sampled.accounts, sampled.rows);
    survey.todayByModel = totalsByModel(sampled.rows.front());
    survey.sample = sampleOf(survey.inspection, sampled, survey.todayByModel);
    co_return survey;
}

} // namespace

Task<Survey> takeSurvey(Workspace& workspace, std::vector<std::string> moreUsers, SurveyExtent extent) {
    while (true) {
        const RulesPtr rules = co_await workspace.loadRules();
        const QDate day = workspace.minute().day;
        Survey survey = co_await surveyOn(workspace, rules, dayName(day), moreUsers, extent);
        if (workspace.dayAt(survey.inspection.now) == day) {
            co_return survey;
        }
    }
}

} // namespace headgate
