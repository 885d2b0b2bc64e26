#include "core/billing/statement.h"

#include "core/base/decimal.h"
#include "core/billing/wording.h"
#include "core/policy/calendar.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

void shareAmongParts(StatementLine& whole) {
    const auto remainderOf = [](const StatementLine* part) {
        return part->totals.spent.nanos() % nanosPerCent;
    };
    std::vector<StatementLine*> parts;
    Money left = whole.amount;
    for (StatementLine& part : whole.parts) {
        part.amount = part.totals.spent - Money::fromNanos(remainderOf(&part));
        left = left - part.amount;
        parts.push_back(&part);
    }
    std::ranges::stable_sort(parts, std::greater(), remainderOf);
    for (StatementLine* part :
         parts | std::views::take(std::max<std::int64_t>(left.nanos() / nanosPerCent, 0))) {
        part->amount += Money::fromNanos(nanosPerCent);
    }
    std::ranges::for_each(whole.parts, shareAmongParts);
}

} // namespace

void apportionCents(StatementLine& whole) {
    whole.amount = toCents(whole.totals.spent);
    shareAmongParts(whole);
}

QStringList Statement::fields() const {
    const QStringList party =
        query.by == ChargedTo::Team ? QStringList{"team"} : QStringList{"customer", "service"};
    return QStringList{"from", "to", "timezone"} + party +
           QStringList{"model",    "requests",  "input_tokens",  "cached_tokens",   "output_tokens", "usd",
                       "test_usd", "exact_usd", "estimated_usd", "unconfirmed_usd", "test"};
}

// Test calls have their amount in a column of its own, so that the sum of `usd` is what is charged.
void Statement::forEachRow(const std::function<void(const ReportRow&)>& visit) const {
    const auto inCents = [](Money amount) { return decimalText(amount.nanos() / nanosPerCent, 2, 2); };
    const ReportRow period{{"from", dayName(query.from)}, {"to", dayName(query.to)}, {"timezone", timezone}};
    for (const bool isTest : {false, true}) {
        for (const StatementLine& party : (isTest ? tests : charges).parts) {
            for (const auto& [model, totals, amount, none] : party.parts) {
                ReportRow row = period;
                row.push_back({query.by == ChargedTo::Team ? "team" : "customer", party.subject.name});
                if (query.by == ChargedTo::Customer) {
                    row.push_back({"service", party.subject.service});
                }
                row.insert(row.end(), {{"model", model.name},
                                       {"requests", totals.requests},
                                       {"input_tokens", totals.input},
                                       {"cached_tokens", totals.cached},
                                       {"output_tokens", totals.output},
                                       {"usd", inCents(isTest ? Money() : amount)},
                                       {"test_usd", inCents(isTest ? amount : Money())},
                                       {"exact_usd", totals.spent.decimal()},
                                       {"estimated_usd", totals.estimated.decimal()},
                                       {"unconfirmed_usd", totals.unconfirmed.decimal()},
                                       {"test", isTest}});
                visit(row);
            }
        }
    }
}

} // namespace headgate
