#include "core/billing/reconciliation.h"

#include "core/base/decimal.h"
#include "core/billing/wording.h"
#include "core/policy/calendar.h"

#include <algorithm>

namespace headgate {

std::string causeText(LikelyCause cause) {
    constexpr Words<LikelyCause, 12> words{
        "a cause",
        {"", "a wrong price", "not the list price", "traffic round the gateway",
         "a low price, or traffic round the gateway", "unconfirmed calls", "estimated calls",
         "calls at midnight", "part of a day", "not in this export", "charges without a model",
         "not in the ledger"}};
    return words[cause];
}

std::string ReconciledRow::causesText() const {
    std::vector<std::string> texts;
    for (const auto& [cause, part] : causes) {
        texts.push_back(causeText(cause));
    }
    return joined(texts, ", and ");
}

std::string Discrepancy::subjectText() const {
    const std::string range = daysText(days.front(), days.back());
    const bool isUnbroken = days.front().daysTo(days.back()) + 1 == std::ssize(days);
    return (model.empty() ? "" : model + ", ") +
           (isUnbroken ? range : fmt::format("{} days from {}", days.size(), range));
}

bool Reconciliation::differs() const {
    return std::ranges::any_of(rows, &ReconciledRow::differs);
}

std::string Reconciliation::summary() const {
    Billed billed;
    Totals booked;
    for (const ReconciledRow& row : rows) {
        billed += row.billed.value_or(Billed());
        booked.add(row.booked);
    }
    const std::string figures =
        hasMoney ? fmt::format("{} billed, and {} booked", centsText(billed.usd), centsText(booked.spent))
                 : fmt::format("{} tokens billed, and {} booked",
                               groupThousands(std::to_string(billed.tokens.input + billed.tokens.output)),
                               groupThousands(std::to_string(booked.tokens())));
    const auto differing = std::ranges::count_if(rows, &ReconciledRow::differs);
    const std::string verdict = differing == 0
                                    ? "Every day and model agrees within 1%"
                                    : fmt::format("{} of {} rows {} by over 1%", differing, rows.size(),
                                                  differing == 1 ? "differs" : "differ");
    return fmt::format("{}, {} (UTC): {}. {}.", layout, daysText(firstDay, lastDay), figures, verdict);
}

ReportRow Reconciliation::reportRow(const ReconciledRow& row) const {
    using Value = ReportField::Value;
    const bool knowsTokens = hasTokens && row.billed;
    return {{"day", dayName(row.day)},
            {"model", row.model},
            {"billed_input_tokens", knowsTokens ? Value(row.billed->tokens.input) : Value()},
            {"input_tokens", row.booked.input},
            {"billed_output_tokens", knowsTokens ? Value(row.billed->tokens.output) : Value()},
            {"output_tokens", row.booked.output},
            {"billed_usd", hasMoney && row.billed ? row.billed->usd.decimal() : std::string()},
            {"usd", row.booked.spent.decimal()}};
}

} // namespace headgate
