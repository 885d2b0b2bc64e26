#include "core/ledger/accounts.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostRowsSearched = 32;

Totals totalsOfBill(const BillRecord& bill) {
    if (bill.outcome == Outcome::Refused) {
        return {.refused = 1};
    }
    return {.requests = 1,
            .failed = bill.outcome == Outcome::Failed ? 1 : 0,
            .input = bill.input,
            .output = bill.output,
            .cached = bill.cached,
            .spent = bill.usd,
            .estimated = bill.outcome == Outcome::Estimated ? bill.usd : Money(),
            .unconfirmed = bill.outcome == Outcome::Unconfirmed ? bill.usd : Money(),
            .cacheWrite = bill.cacheWrite,
            .reasoning = bill.reasoning,
            .fees = bill.fees};
}

bool tellsCaller(Detail detail) {
    return detail == Detail::User || detail == Detail::Group;
}

bool tellsKey(Detail detail) {
    return detail == Detail::User || detail == Detail::Key;
}

bool tellsRelay(Detail detail) {
    return detail == Detail::Group || detail == Detail::Relay;
}

// A group's team and tag are its account's.
bool belongsIn(const LedgerRow& row, const Posting& posting, Detail detail) {
    if (row.model != posting.model || row.plan.has_value() != tellsCaller(detail)) {
        return false;
    }
    return (!tellsCaller(detail) || (row.plan == posting.plan && row.team == posting.team &&
                                     row.service == posting.service && row.isTest == posting.isTest)) &&
           (!tellsKey(detail) || row.key == posting.key) &&
           (!tellsRelay(detail) || row.relay == posting.relay);
}

LedgerRow firstRowFor(const Posting& posting, Detail detail) {
    LedgerRow row{.model = posting.model,
                  .totals = posting.totals,
                  .key = tellsKey(detail) ? posting.key : "",
                  .tag = detail == Detail::Group ? posting.tag : "",
                  .relay = tellsRelay(detail) ? posting.relay : ""};
    if (tellsCaller(detail)) {
        row.plan = posting.plan;
        row.team = posting.team;
        row.service = posting.service;
        row.isTest = posting.isTest;
    }
    return row;
}

} // namespace

std::string Account::hash() const {
    switch (book) {
    case Book::Totals:
        return "totals";
    case Book::Subjects:
        return "ledger:" + period;
    case Book::Groups:
        return "groups:" + period;
    case Book::TopSpenders:
        return "top:" + period;
    case Book::Utc:
        break;
    }
    return "utc";
}

Account accountOf(const Lineage& lineage, std::string period, const Subject& subject) {
    if (subject.kind == Subject::Kind::Everyone || subject.kind == Subject::Kind::Model) {
        return {Book::Totals, std::move(period)};
    }
    return {Book::Subjects, std::move(period), lineage.keyOf(subject)};
}

std::pair<QDate, QDate> daysOf(const std::string& period) {
    const bool isMonth = period.size() == std::string_view("2027-01").size();
    const QDate first(std::stoi(period), std::stoi(period.substr(5)),
                      isMonth ? 1 : std::stoi(period.substr(8)));
    return {first, isMonth ? first.addDays(first.daysInMonth() - 1) : first};
}

Posting::Posting(std::int64_t callNumber, const JournalRecord& record)
    : number(callNumber), day(record.day),
      utcDay(QDate::fromStdSysDays(std::chrono::floor<std::chrono::days>(record.admittedAt))),
      user(record.user), model(record.model), key(record.key), relay(record.relay),
      totals(record.isWithdrawn ? Totals() : totalsOfBill(record.bill)) {
    if (record.replaced) {
        totals.add(totalsOfBill(*record.replaced), -1);
    }
    auto attribution = unpack<Attribution>(record.attribution);
    const auto share = [this](Subject::Kind kind, const std::string& id) {
        if (!id.empty()) {
            if (std::string name = Subject{kind, id}.key(); !std::ranges::contains(shared, name)) {
                shared.push_back(std::move(name));
            }
        }
    };
    shared.reserve(attribution.service.empty() ? 2 : 5);
    share(Subject::Kind::User, attribution.service);
    share(Subject::Kind::Plan, attribution.plan);
    share(Subject::Kind::Team, attribution.team);
    share(Subject::Kind::Plan, attribution.servicePlan);
    share(Subject::Kind::Team, attribution.serviceTeam);
    if (attribution.route) {
        shared.push_back(routeAccountName(*attribution.route));
    }
    plan = std::move(attribution.plan);
    team = std::move(attribution.team);
    service = std::move(attribution.service);
    tag = std::move(attribution.tag);
    isTest = attribution.isTest;
}

void AccountUpdate::post(const Posting& posting, Detail detail) {
    if (posting.number <= record_.through) {
        return;
    }
    std::vector<LedgerRow>& rows = record_.rows;
    const auto addTo = [&](LedgerRow& row) {
        const bool belongs = belongsIn(row, posting, detail);
        if (belongs) {
            row.totals.add(posting.totals);
        }
        return belongs;
    };
    bool isPosted = false;
    if (rows.size() <= mostRowsSearched) {
        isPosted = std::ranges::any_of(rows, addTo);
    } else {
        const std::hash<std::string> hash;
        while (byModel_.size() < rows.size()) {
            byModel_.emplace(hash(rows[byModel_.size()].model), byModel_.size());
        }
        const auto [first, end] = byModel_.equal_range(hash(posting.model));
        isPosted = std::any_of(first, end, [&](const auto& entry) { return addTo(rows[entry.second]); });
    }
    if (!isPosted) {
        rows.push_back(firstRowFor(posting, detail));
    }
}

} // namespace headgate
