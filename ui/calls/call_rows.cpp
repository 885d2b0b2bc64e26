#include "ui/calls/call_rows.h"

#include "ui/tables/cells.h"

namespace headgate::ui {
namespace {

Cell callCell(const CallRecord& call, CallOrder::By field, const Status& status) {
    using By = CallOrder::By;
    switch (field) {
    case By::Time:
        return {Format::moment(call.endedAt, status), text(instantText(call.endedAt))};
    case By::User:
        return nameCell(call.subject().shownName());
    case By::Model:
        return nameCell(call.model.empty() ? call.story.asked : call.model);
    case By::Outcome:
        return {Format::outcome(call), text(outcomeWords[call.outcome]), toneOf(call)};
    case By::Team:
        return nameCell(call.team);
    case By::Key:
        return nameCell(call.key);
    case By::Tag:
        return nameCell(call.tag);
    case By::Relay:
        return nameCell(call.relay);
    case By::Wait:
        return call.story.waited > 0s ? durationCell(call.story.waited) : Cell{{}, 0};
    case By::Latency:
        return latencyOf(call) > 0s ? durationCell(latencyOf(call)) : unknownCell();
    case By::Tokens:
        return countCell(call.usage.input + call.usage.output);
    case By::Cost:
        return moneyCell(call.cost);
    case By::Id:
        break;
    }
    return nameCell(call.id);
}

} // namespace

QList<Column> callColumns() {
    return {{QObject::tr("Ended"), "ended_at", 15},
            {QObject::tr("User"), "user", 18},
            {QObject::tr("Model"), "model", 19},
            {QObject::tr("Outcome"), "outcome", 14},
            {QObject::tr("Team"), "team", 11},
            {QObject::tr("Key"), "key", 14},
            {QObject::tr("Tag"), "tag", 12},
            {QObject::tr("Relay"), "relay", 10},
            {QObject::tr("Waited"), "wait_ms", 10, true},
            {QObject::tr("Latency"), "total_ms", 11, true},
            {QObject::tr("Tokens"), "tokens", 10, true},
            {QObject::tr("Cost"), "usd", 12, true},
            {QObject::tr("ID"), "id", 0}};
}

Rows callRows(const std::shared_ptr<const CallList>& list, const StatusPtr& status) {
    const auto callAt = [list](int row) -> const CallRecord& {
        return *list->calls.at(static_cast<std::size_t>(row));
    };
    return {static_cast<int>(list->calls.size()),
            [callAt](int row) -> std::string_view { return callAt(row).id; },
            [status, callAt](int row, int column) {
                return callCell(callAt(row), static_cast<CallOrder::By>(column), *status);
            }};
}

} // namespace headgate::ui
