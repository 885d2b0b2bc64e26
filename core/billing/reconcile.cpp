#include "core/billing/reconcile.h"

#include "core/admin/operations.h"
#include "core/billing/billed_rates.h"
#include "core/billing/diagnosis.h"
#include "core/billing/wording.h"
#include "core/ledger/ledger.h"
#include "core/policy/catalogue.h"

#include <QRegularExpression>

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

QDate utcDayOf(Instant instant) {
    return QDate::fromStdSysDays(std::chrono::floor<std::chrono::days>(instant));
}

/// "claude", "gpt".
std::string familyOf(const std::string& key) {
    return key.substr(0, key.find(' '));
}

struct BookedDays {
    std::map<QDate, LedgerRows> rows;
    std::set<QDate> unrecorded;
};

// Format 1 had no UTC days. One of its days has totals, and no UTC day beside it has any.
Task<BookedDays> readBookedDays(Workspace& workspace, const ProviderExport& file, QDate today) {
    const QDate last = std::min(file.lastDay, today);
    const QDate first = std::max(file.firstDay, last.addDays(-totalDaysKept));
    std::vector<Account> accounts;
    for (const Book book : {Book::Utc, Book::Totals}) {
        for (QDate day = first.addDays(-1); day <= last.addDays(1); day = day.addDays(1)) {
            accounts.emplace_back(book, dayName(day));
        }
    }
    const LedgerView ledger = co_await LedgerView::open(workspace);
    const std::vector<LedgerRows> read = co_await ledger.read(std::move(accounts));
    const std::size_t days = read.size() / 2;
    BookedDays booked;
    for (std::size_t index = 1; index + 1 < days; ++index) {
        const QDate day = first.addDays(static_cast<qint64>(index) - 1);
        booked.rows[day] = read[index];
        if (read[index - 1].empty() && read[index].empty() && read[index + 1].empty() &&
            !read[days + index].empty()) {
            booked.unrecorded.insert(day);
        }
    }
    for (const QDate day : file.billed | std::views::keys | std::views::keys) {
        if (day.daysTo(today) > totalDaysKept) {
            booked.unrecorded.insert(day);
        }
    }
    co_return booked;
}

/// Brings the file's figures and the ledger's together by model, whatever each calls it.
class Pairing {
public:
    Pairing(const ProviderExport& file, const Policy& policy, const BookedDays& booked, std::string relay)
        : file_(file), policy_(policy), booked_(booked), relay_(std::move(relay)) {
        std::set<std::string> named;
        for (const std::string& name : file.billed | std::views::keys | std::views::values) {
            named.insert(name);
        }
        for (const std::string& name : named) {
            fileKeys_.insert(modelKey(name));
        }
        for (const auto& [name, model] : policy.models) {
            if (relay_.empty() || model.relay == relay_) {
                listed_[keyOfBooked(name)].insert(name);
            }
        }
        pairBilled(named);
        pairBooked();
    }

    Reconciliation finish(QDate today, const std::vector<UnconfirmedCall>& unconfirmed) && {
        for (auto& [key, group] : groups_) {
            const std::set<std::string>& names = group.booked.empty() ? listed_[key] : group.booked;
            const std::string label =
                names.empty() ? group.billedAs : joined({std::from_range, names}, " + ");
            const Model* model = names.size() == 1 && !key.empty() ? policy_.models.find(label) : nullptr;
            ModelDays days{file_, booked_.unrecorded, today, key.empty() && namesModels()};
            days.price = model != nullptr ? &model->price : nullptr;
            days.listPrice = listPriceOf(key);
            for (auto& [day, row] : group.rows) {
                row.day = day;
                row.model = key.empty() ? "" : label;
                days.rows.push_back(std::move(row));
            }
            for (Discrepancy& found : diagnose(days)) {
                if (found.cause == LikelyCause::Unconfirmed) {
                    offerRelease(found, days.rows, names, unconfirmed);
                }
                result_.discrepancies.push_back(std::move(found));
            }
            result_.rows.append_range(days.rows | std::views::as_rvalue);
        }
        std::ranges::sort(result_.rows, {},
                          [](const ReconciledRow& row) { return std::tie(row.day, row.model); });
        std::ranges::stable_sort(result_.discrepancies, std::greater(),
                                 [](const Discrepancy& found) { return std::abs(found.amount.nanos()); });
        return std::move(result_);
    }

private:
    struct Group {
        std::string billedAs;
        std::set<std::string> booked; ///< The ledger's names.
        std::map<QDate, ReconciledRow> rows;
    };

    static const Price* listPriceOf(const std::string& key) {
        static const auto byKey = [] {
            std::map<std::string, const Price*> prices;
            for (const CatalogueEntry& entry : Catalogue::builtIn().entries()) {
                // Of a model and its dated releases, the model's own.
                const CatalogueEntry* own =
                    Catalogue::builtIn().find(entry.id.substr(0, entry.id.rfind("-20")));
                prices.emplace(modelKey(entry.id), &(own != nullptr ? own : &entry)->price);
            }
            return prices;
        }();
        const auto found = byKey.find(key);
        return found == byKey.end() ? nullptr : found->second;
    }

    bool namesModels() const { return fileKeys_.size() > fileKeys_.count(""); }

    /// A relay's name for a model may be a deployment's, which no export has.
    std::string keyOfBooked(const std::string& name) const {
        const Model* model = policy_.models.find(name);
        const std::string own = modelKey(name);
        const std::string upstream =
            model == nullptr || model->upstreamName.empty() ? own : modelKey(model->upstreamName);
        return !fileKeys_.contains(upstream) && fileKeys_.contains(own) ? own : upstream;
    }

    // A call to an alias reaches the provider under that alias.
    void pairBilled(const std::set<std::string>& named) {
        std::map<std::string, std::string> keys;
        for (const std::string& name : named) {
            const std::string key = modelKey(name);
            const std::string aliased =
                name.empty() || listed_.contains(key) ? "" : policy_.modelKnownAs(name);
            keys[name] = aliased.empty() ? key : keyOfBooked(aliased);
            groups_[keys[name]].billedAs = name;
        }
        for (const auto& [place, billed] : file_.billed) {
            std::optional<Billed>& sum = groups_[keys[place.second]].rows[place.first].billed;
            sum = sum.value_or(Billed()) += billed;
        }
    }

    void pairBooked() {
        std::map<std::string, std::string> keys;
        std::set<std::string> relays;
        std::set<std::string> comparedRelays;
        std::set<std::pair<std::string, std::string>> families; // With the relay of each.
        for (const LedgerRow& row : booked_.rows | std::views::values | std::views::join) {
            if (row.totals.tokens() > 0 || row.totals.spent > Money()) {
                relays.insert(row.relay);
            }
            const auto [key, isNew] = keys.try_emplace(row.model);
            if (isNew) {
                key->second = namesModels() ? keyOfBooked(row.model) : "";
            }
            if (!namesModels() || groups_.contains(key->second)) {
                families.emplace(familyOf(key->second), row.relay);
            }
        }
        Money leftOut;
        for (const auto& [day, rows] : booked_.rows) {
            for (const LedgerRow& row : rows) {
                const std::string& key = keys[row.model];
                if (relay_.empty() ? !families.contains({familyOf(key), row.relay}) : row.relay != relay_) {
                    leftOut += row.totals.spent;
                } else if (row.totals.tokens() > 0 || row.totals.spent > Money()) {
                    comparedRelays.insert(row.relay);
                    book(key, day, row);
                }
            }
        }
        result_.relays.assign_range(relays);
        addNotes({std::from_range, comparedRelays}, leftOut);
    }

    // Where the file bills tools apart from their models, so are the booked fees set apart.
    void book(const std::string& key, QDate day, const LedgerRow& row) {
        Totals totals = row.totals;
        if (!key.empty() && !file_.hasTokens && file_.billed.contains({day, ""})) {
            const Totals fees{.spent = totals.fees, .fees = totals.fees};
            groups_[""].rows[day].booked.add(fees);
            totals.add(fees, -1);
        }
        groups_[key].booked.insert(row.model);
        groups_[key].rows[day].booked.add(totals);
    }

    void addNotes(const std::vector<std::string>& compared, Money leftOut) {
        if (!namesModels()) {
            result_.notes.emplace_back("The file names no models, so whole days are compared.");
        }
        if (compared.size() > 1) {
            result_.notes.push_back(
                fmt::format("The booked figures add up the relays {}; choose the one that this file is for.",
                            joined(compared)));
        }
        if (toCents(leftOut) > Money()) {
            result_.notes.push_back(
                fmt::format("{} that was booked on other {} is left out.", centsText(leftOut),
                            relay_.empty() ? "makers' models or other relays" : "relays"));
        }
    }

    // A day's calls are offered only if the bill shows that none of them was billed.
    static void offerRelease(Discrepancy& found, const std::vector<ReconciledRow>& rows,
                             const std::set<std::string>& models,
                             const std::vector<UnconfirmedCall>& unconfirmed) {
        constexpr double leastShareUnbilled = 0.9;
        for (const ReconciledRow& row : rows) {
            if (row.causes.empty() || row.causes.back().first != LikelyCause::Unconfirmed) {
                continue;
            }
            std::vector<std::string> ids;
            Money sum;
            for (const UnconfirmedCall& call : unconfirmed) {
                if (utcDayOf(call.admittedAt) == row.day && models.contains(call.model)) {
                    ids.push_back(call.id);
                    sum += call.held;
                }
            }
            if (sum == row.booked.unconfirmed &&
                -row.causes.back().second.dollars() >= leastShareUnbilled * sum.dollars()) {
                found.callsToRelease.append_range(ids);
            }
        }
        if (!found.callsToRelease.empty()) {
            found.advice =
                "Calls whose usage never came are booked at their likely cost, and the provider did "
                "not bill them.";
        }
    }

    const ProviderExport& file_;
    const Policy& policy_;
    const BookedDays& booked_;
    std::string relay_;
    std::set<std::string> fileKeys_;
    std::map<std::string, std::set<std::string>> listed_; ///< The policy's models, by key.
    std::map<std::string, Group> groups_;                 ///< By key.
    Reconciliation result_{file_.layout, file_.hasTokens, file_.hasMoney, file_.firstDay, file_.lastDay};
};

void checkRelay(const std::string& relay, const Policy& policy, const BookedDays& booked) {
    std::set<std::string_view> known;
    for (const auto& [name, model] : policy.models) {
        known.insert(model.relay);
    }
    for (const LedgerRow& row : booked.rows | std::views::values | std::views::join) {
        known.insert(row.relay);
    }
    known.erase("");
    if (!relay.empty() && !known.contains(relay)) {
        throw BadInput("'{}' is not a relay; {}", relay,
                       suggestion(relay, std::vector(std::from_range, known)));
    }
}

} // namespace

// The words in their order, then the numbers in theirs.
std::string modelKey(std::string_view name) {
    static const QRegularExpression ornaments(R"(^.*/|[-@]20\d\d-?\d\d-?\d\d|-latest$|:[a-z]+$)");
    static const QRegularExpression separators(R"([\s\p{Z}._-]+)");
    QStringList parts =
        QString::fromUtf8(name).toLower().remove(ornaments).split(separators, Qt::SkipEmptyParts);
    std::ranges::stable_partition(parts, [](const QString& part) { return !part.front().isDigit(); });
    return parts.join(' ').toStdString();
}

Task<Reconciliation> reconcile(Workspace& workspace, ProviderExport file, std::string relay) {
    const RulesPtr rules = co_await workspace.loadRules();
    const QDate today = utcDayOf(co_await workspace.askTime());
    const BookedDays booked = co_await readBookedDays(workspace, file, today);
    checkRelay(relay, *rules->policy, booked);
    const std::vector<UnconfirmedCall> unconfirmed = co_await listUnconfirmed(workspace);
    co_return Pairing(file, *rules->policy, booked, std::move(relay)).finish(today, unconfirmed);
}

} // namespace headgate
