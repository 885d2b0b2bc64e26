#include "core/limiter/survey.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t topSpenders = 16;

std::optional<double> fillOf(const SubjectReading& reading) {
    const BucketReading* tightest = reading.tightest();
    return tightest == nullptr ? std::nullopt : std::optional(tightest->fill());
}

Sample sampleOf(const Inspection& inspection) {
    const SubjectReading& everyone = inspection.subjects.front();
    Sample sample{.at = inspection.now,
                  .day = dayName(inspection.rules->calendar.dateAt(inspection.now)),
                  .today = totalOf(everyone.subject, everyone.today),
                  .fill = fillOf(everyone),
                  .waiting = inspection.load.waiting,
                  .longestWait = inspection.longestWait()};
    for (const SubjectReading& reading : inspection.subjects) {
        const std::string& name = reading.subject.name;
        if (reading.subject.kind == Subject::Kind::Model) {
            sample.models.push_back(
                {name, totalOfModel(everyone.today, name), fillOf(reading), reading.allowedPerMinute()});
        } else if (reading.subject.kind == Subject::Kind::User) {
            sample.users.push_back({name, totalOf(reading.subject, reading.today), fillOf(reading)});
        } else if (reading.subject != Subject() && sample.groups.size() < Sample::mostModels) {
            sample.groups.push_back(
                {reading.subject.key(), totalOf(reading.subject, reading.today), fillOf(reading)});
        }
    }
    sample.listsAllUsers = sample.usersAddUp();
    if (sample.models.size() > Sample::mostModels) {
        std::ranges::stable_sort(sample.models, std::greater(), [](const Sample::Line& line) {
            return std::pair(line.today.spent, line.today.requests);
        });
        sample.models.resize(Sample::mostModels);
    }
    return sample;
}

} // namespace

Task<Survey> takeSurvey(Workspace& workspace, std::vector<std::string> moreUsers) {
    const RulesPtr rules = co_await workspace.loadRules();
    const std::string ranking = workspace.key("ranking:" + dayName(rules->calendar.dateAt(workspace.now())));
    const Reply top =
        co_await workspace.redis().call(Command("ZREVRANGE", ranking, "0", std::to_string(topSpenders - 1)));

    std::vector<Subject> subjects = sharedSubjects(*rules->policy);
    for (const Reply& member : top.items) {
        subjects.push_back(Subject::fromKey(member.text));
    }
    for (std::string& name : moreUsers) {
        Subject user{Subject::Kind::User, std::move(name)};
        if (std::ranges::find(subjects, user) == subjects.end()) {
            subjects.push_back(std::move(user));
        }
    }
    Survey survey;
    survey.inspection = co_await inspect(workspace, std::move(subjects));
    survey.sample = sampleOf(survey.inspection);
    co_return survey;
}

} // namespace headgate
