#include "core/limiter/usage_scan.h"

#include "core/limiter/inspection.h"
#include "core/store/records.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

class UsageWalk {
public:
    UsageWalk(Workspace& workspace, const LedgerView& ledger, const UsageScan& scan,
              const std::function<void(const UsageEntry&)>& visit)
        : workspace_(workspace), ledger_(ledger), scan_(scan), visit_(visit),
          books_(scan.periods.size(), scan.book) {}

    Task<std::set<std::size_t>> run() {
        if (scan_.book == Book::Subjects) {
            co_await findRetiredDays();
        }
        if (scan_.accounts) {
            co_await walkNamedAccounts();
        } else {
            co_await walkAllAccounts();
        }

        // Read last, so that a hold which a gateway books meanwhile is not counted twice.
        walkLapsed(co_await inspect(workspace_, {}));
        co_return thinned_;
    }

private:
    // Only a running gateway retires a day, so an old one may still be whole.
    Task<> findRetiredDays() {
        const QDate today = workspace_.minute().day;
        std::vector<std::size_t> old;
        std::vector<Command> questions;
        for (std::size_t period = 0; period < scan_.periods.size(); ++period) {
            const std::string& name = scan_.periods[period];
            if (const auto [first, last] = daysOf(name); first == last && last.daysTo(today) > userDaysKept) {
                old.push_back(period);
                questions.emplace_back("HLEN", workspace_.key(Account{Book::Subjects, name}.hash()));
                questions.emplace_back("HLEN", workspace_.key(Account{Book::TopSpenders, name}.hash()));
                questions.emplace_back("HMGET", workspace_.key(Account().hash()), name);
            }
        }
        if (old.empty()) {
            co_return;
        }
        const std::vector<Reply> answers = co_await workspace_.redis().pipeline(std::move(questions));
        for (const Reply& answer : answers) {
            throwIfError(answer, workspace_.address().redis.where());
        }
        for (const auto& [period, answer] : std::views::zip(old, answers | std::views::chunk(3))) {
            if (answer[0].integer == 0) {
                books_[period] = Book::TopSpenders;
                const std::int64_t kept = answer[1].integer;
                if (std::cmp_greater_equal(kept, ranksKept) ||
                    (kept == 0 && !answer[2].items.at(0).isNil())) {
                    thinned_.insert(period);
                }
            }
        }
    }

    void visitAccount(std::size_t period, const std::string& account, const LedgerRows& rows) const {
        const Subject owner = scan_.book == Book::Subjects ? ledger_.lineage().subjectOf(account) : Subject();
        for (const LedgerRow& row : rows) {
            if (row.plan || scan_.withSharedRows) {
                visit_({period, owner, row});
            }
        }
    }

    Task<> walkAllAccounts() {
        std::vector<std::size_t> withOnlyTotals;
        for (std::size_t period = 0; period < scan_.periods.size(); ++period) {
            bool hasAccounts = false;
            if (scan_.book != Book::Totals) {
                co_await ledger_.scan(books_[period], scan_.periods[period],
                                      [&](const std::string& account, const LedgerRows& rows) {
                                          visitAccount(period, account, rows);
                                          hasAccounts = true;
                                      });
            }
            // The days that format 1 had already retired have only everyone's totals, which must not pass for
            // no calls.
            if (!hasAccounts && scan_.book != Book::Subjects) {
                withOnlyTotals.push_back(period);
            }
        }
        co_await walkTotals(withOnlyTotals);
    }

    // A few accounts are read for many periods in one round trip.
    Task<> walkNamedAccounts() {
        constexpr std::size_t accountsAtOnce = 500;
        const std::vector<std::string>& names = *scan_.accounts;
        const std::size_t periodsAtOnce = std::max<std::size_t>(accountsAtOnce / names.size(), 1);
        for (std::size_t first = 0; first < scan_.periods.size(); first += periodsAtOnce) {
            std::vector<Account> accounts;
            for (std::size_t period = first; period < std::min(first + periodsAtOnce, books_.size());
                 ++period) {
                for (const std::string& name : names) {
                    accounts.emplace_back(books_[period], scan_.periods[period], name);
                }
            }
            const std::vector<LedgerRows> read = co_await ledger_.read(std::move(accounts));
            for (std::size_t index = 0; index < read.size(); ++index) {
                if (!read[index].empty()) {
                    visitAccount(first + index / names.size(), names[index % names.size()], read[index]);
                }
            }
        }
    }

    Task<> walkTotals(const std::vector<std::size_t>& periods) {
        std::vector<Account> accounts;
        for (const std::size_t period : periods) {
            accounts.emplace_back(Book::Totals, scan_.periods[period]);
        }
        std::vector<LedgerRows> read = co_await ledger_.read(std::move(accounts));
        for (const auto& [period, rows] : std::views::zip(periods, read)) {
            for (LedgerRow& row : rows) {
                row.plan = row.team = row.service = row.tag = row.relay = notRecorded;
                visit_({period, {}, row});
            }
        }
    }

    void walkLapsed(const Inspection& inspection) const {
        for (const CallRecord& call : inspection.lapsed) {
            const Subject user = call.subject();
            if (scan_.accounts && !std::ranges::contains(*scan_.accounts, ledger_.lineage().keyOf(user))) {
                continue;
            }
            const std::string day = dayName(inspection.rules->calendar.dateAt(call.admittedAt));
            const Totals totals{.requests = 1,
                                .input = call.usage.input,
                                .output = call.usage.output,
                                .spent = call.cost,
                                .unconfirmed = call.cost};
            const LedgerRow row{call.model,         call.plan, call.team, totals,
                                call.story.service, call.key,  call.tag,  call.relay};
            for (std::size_t period = 0; period < scan_.periods.size(); ++period) {
                if (day.starts_with(scan_.periods[period])) {
                    visit_({period, scan_.book == Book::Subjects ? user : Subject(), row});
                }
            }
        }
    }

    Workspace& workspace_;
    const LedgerView& ledger_;
    const UsageScan& scan_;
    const std::function<void(const UsageEntry&)>& visit_;
    std::vector<Book> books_; ///< For each period.
    std::set<std::size_t> thinned_;
};

} // namespace

std::string UsageEntry::nameBy(Dimension dimension) const {
    switch (dimension) {
    case Dimension::User:
        return owner.qualifiedName();
    case Dimension::Model:
        return row.model;
    case Dimension::Team:
        return row.team.value_or("");
    case Dimension::Plan:
        return row.plan.value_or("");
    case Dimension::Key:
        return row.key;
    case Dimension::Tag:
        return row.tag;
    case Dimension::Relay:
        return row.relay;
    case Dimension::Service:
        return row.service;
    case Dimension::Day:
        break;
    }
    return {};
}

Book bookFor(const std::vector<Dimension>& dimensions) {
    const auto has = [&](auto... some) { return (std::ranges::contains(dimensions, some) || ...); };
    if (has(Dimension::User, Dimension::Key) && has(Dimension::Tag, Dimension::Relay)) {
        throw BadInput("The ledger does not pair users or keys with tags or relays; ask for them apart.");
    }
    if (has(Dimension::User, Dimension::Key)) {
        return Book::Subjects;
    }
    return has(Dimension::Team, Dimension::Plan, Dimension::Tag, Dimension::Relay, Dimension::Service)
               ? Book::Groups
               : Book::Totals;
}

std::vector<std::string> periodsBetween(QDate from, QDate to, QDate today, bool onlyDays) {
    std::vector<std::string> periods;
    for (QDate date = from; date <= std::min(to, today);) {
        const QDate monthEnd = date.addDays(date.daysInMonth() - date.day());
        const bool wholeMonth = !onlyDays && date.day() == 1 && std::min(monthEnd, today) <= to;
        const QDate last = wholeMonth ? monthEnd : date;
        if (last.daysTo(today) > totalDaysKept) {
            throw BadInput("The ledger keeps 13 months, so {} is gone; choose a later start.", dayName(date));
        }
        periods.push_back(wholeMonth ? monthName(date) : dayName(date));
        date = last.addDays(1);
    }
    return periods;
}

Task<std::set<std::size_t>> scanUsage(Workspace& workspace, UsageScan scan,
                                      std::function<void(const UsageEntry&)> visit) {
    if (scan.accounts && scan.accounts->empty()) {
        co_return std::set<std::size_t>();
    }
    const LedgerView ledger = co_await LedgerView::open(workspace);
    UsageWalk walk(workspace, ledger, scan, visit);
    co_return co_await walk.run();
}

} // namespace headgate
