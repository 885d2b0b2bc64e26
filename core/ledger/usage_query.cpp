#include "core/ledger/usage_query.h"

namespace headgate {

QStringList UsageQuery::fields(bool inFull) const {
    QStringList all;
    for (const Dimension dimension : by) {
        all.append(QString::fromStdString(dimensionWords[dimension]));
    }
    all += {"requests", "refused", "input_tokens", "output_tokens", "usd"};
    if (inFull) {
        all += {"failed", "cached_tokens", "estimated_usd", "unconfirmed_usd"};
    }
    return all;
}

QJsonObject UsageRow::toJson(const UsageQuery& query) const {
    const auto text = QString::fromStdString;
    QJsonObject json{{"name", text(joined(names, " / "))},
                     {"requests", static_cast<qint64>(totals.requests)},
                     {"refused", static_cast<qint64>(totals.refused)},
                     {"failed", static_cast<qint64>(totals.failed)},
                     {"input_tokens", static_cast<qint64>(totals.input)},
                     {"output_tokens", static_cast<qint64>(totals.output)},
                     {"cached_tokens", static_cast<qint64>(totals.cached)},
                     {"usd", text(totals.spent.decimal())},
                     {"estimated_usd", text(totals.estimated.decimal())},
                     {"unconfirmed_usd", text(totals.unconfirmed.decimal())}};
    for (std::size_t index = 0; index < names.size(); ++index) {
        json[text(dimensionWords[query.by.at(index)])] =
            names[index].empty() ? QJsonValue() : text(names[index]);
    }
    return json;
}

} // namespace headgate
