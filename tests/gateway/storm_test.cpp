#include "tests/support/check.h"
#include "tests/support/redis_process.h"
#include "tests/support/storm_scripts.h"
#include "tests/support/strict_gateway.h"

#include <QRegularExpression>

#include <set>
#include <thread>

// Thousands of calls of every kind, over three gateways, against small budgets, on relays that keep their own
// bill.
namespace headgate::test {
namespace {

constexpr std::size_t callsPerStorm = 1500;
constexpr int callers = 24;

/// A budget of each scope, on calls that no other of them counts.
std::string policyWith(const std::string& annsBudget, const std::string& more) {
    return withStrictModels(
        "  local-llama: {relay: vllm, price: {input: 0.7, output: 3.1}, max_input: 32768,\n"
        "                max_output: 32768, limits: [{usd: 0.04, per: day}]}\n"
        "plans: {shared: {shared_limits: [{usd: 0.6, per: week}]}}\n"
        "teams: {t: {limits: [{usd: 0.6, per: month}]}}\n"
        "users:\n  ann: {limits: [{usd: " +
        annsBudget +
        ", per: day}]}\n"
        "  bob: {limits: [{usd: 0.5, per: 2h}]}\n"
        "  hal: {limits: [{usd: 100, per: day}]}\n" // Ample, since searches have no bound.
        "  cy: {team: t}\n  di: {team: t}\n  ed: {plan: shared}\n  flo: {plan: shared}\n" +
        more);
}

bool counts(const BucketReading& budget, const StormScript& script) {
    const std::map<std::string, std::string> groups{
        {"cy", "t"}, {"di", "t"}, {"ed", "shared"}, {"flo", "shared"}, {localUser, "local-llama"}};
    return budget.subject.name == (groups.contains(script.user) ? groups.at(script.user) : script.user);
}

Money moneyAfter(const QString& words, const QString& text) {
    return usd(QRegularExpression(words + R"(\$([\d.]*\d))").match(text).captured(1).toStdString());
}

bool isMarked(const CallRecord& record) {
    return record.outcome == Outcome::Estimated || record.outcome == Outcome::Unconfirmed;
}

/// One call, as its caller, the relay and the journal each saw it.
struct StormCall {
    StormScript script;
    HttpResult result;
    Money billed;
    std::optional<CallRecord> record; ///< Unknown if the caller left before it had the call's ID.

    bool endsInAReport() const {
        return script.mishap == Mishap::None || (script.mishap == Mishap::CallerLeaves && !script.streams);
    }

    std::string text() const {
        return fmt::format("{} {} {} [{}] got {} and was billed {}; {}", script.call.path, script.call.model,
                           script.call.fields, script.call.steering, result.status, billed.text(),
                           record ? record->cost.text() + " was booked, of a hold of " + record->held.text()
                                  : "it has no record");
    }
};

class Storm {
public:
    explicit Storm(Weather weather) {
        for (StormScript& script : writeStormScripts(weather, callsPerStorm)) {
            calls.push_back({std::move(script)});
        }
        blow();
        await("every call has ended", [&] {
            return rig.inspection().load.waiting == 0 && rig.inFlight() == 0 && rig.callsOpen() == 0;
        });
        using Kind = Subject::Kind;
        for (const Subject& subject : {user("ann"), user("bob"), Subject{Kind::Team, "t"},
                                       Subject{Kind::Plan, "shared"}, Subject{Kind::Model, "local-llama"}}) {
            budgets.push_back(rig.redis.buckets(subject).at(0));
        }
        matchBillsAndRecords();
    }

    /// By the relays, for the calls that pass the filter.
    Money billed(const std::function<bool(const StormCall&)>& filter) const {
        Money sum;
        for (const StormCall& call : calls) {
            sum += filter(call) ? call.billed : Money();
        }
        return sum;
    }

    StrictGateway rig{policyWith("0.3", "")};
    std::vector<StormCall> calls;
    std::vector<BucketReading> budgets;
    std::map<std::string, CallRecord> unclaimed; ///< By ID: the records whose ID no caller got.

private:
    void blow() {
        const Gateway second(rig.options);
        rig.options.threads = 2;
        const Gateway third(rig.options);
        const std::array gateways{rig.endpoint(), second.url().endpoint, third.url().endpoint};
        std::atomic<std::size_t> next = 0;
        std::vector<std::jthread> threads;
        for (int caller = 0; caller < callers; ++caller) {
            threads.emplace_back([&] {
                for (std::size_t number = next++; number < calls.size(); number = next++) {
                    if (number == callsPerStorm / 4) {
                        rig.redis.apply(
                            policyWith("0.6", "limits: [{concurrent: 12}, {tokens: 50M, per: hour}]"));
                    }
                    if (!calls[number].script.followsOn) {
                        converse(number, gateways.at(number % gateways.size()));
                    }
                }
            });
        }
    }

    void converse(std::size_t number, const Endpoint& gateway) {
        const QRegularExpression responseId(R"(resp_\w+)");
        QString stored;
        do {
            StormCall& call = calls[number];
            if (!stored.isEmpty()) {
                call.script.call.fields +=
                    fmt::format(R"(,"previous_response_id":"{}")", stored.toStdString());
            }
            HttpCall http(gateway, call.script.call.wire(serviceKey_));
            if (call.script.mishap != Mishap::CallerLeaves) {
                http.finish();
            } else if (call.script.streams) {
                http.readUntil("data:");
            }
            call.result = http.soFar();
            if (const auto found = responseId.match(asQString(call.result.body)); found.hasMatch()) {
                stored = found.captured();
            }
            ++number;
        } while (number < calls.size() && calls[number].script.followsOn);
    }

    void matchBillsAndRecords() {
        for (const RelayBill& bill : rig.bills()) {
            calls.at(std::stoul(bill.tag)).billed += bill.cost;
        }
        for (const CallRecord& record :
             rig.redis.wait(recentCalls(rig.redis.workspace(), 2 * calls.size()))) {
            unclaimed.emplace(record.id, record);
        }
        for (StormCall& call : calls) {
            if (auto found = unclaimed.extract(call.result.header("x-headgate-call-id"))) {
                call.record = found.mapped();
            }
        }
    }

    std::string serviceKey_ = rig.redis.key("app", true);
};

void printEstimates(const Storm& storm, Mishap mishap, const char* name) {
    std::vector<double> ratios;
    Money booked;
    Money billed;
    for (const StormCall& call : storm.calls) {
        if (call.script.mishap == mishap && call.record && isMarked(*call.record)) {
            ratios.push_back(call.record->cost.dollars() / call.billed.dollars());
            booked += call.record->cost;
            billed += call.billed;
        }
    }
    QVERIFY(ratios.size() > 10);
    std::ranges::sort(ratios);
    qInfo("%s: %zu calls were booked at %.0f%% of their bills in all; singly at %.0f%% (the median), and "
          "eight in "
          "ten from %.0f%% to %.0f%%",
          name, ratios.size(), 100 * booked.dollars() / billed.dollars(), 100 * ratios[ratios.size() / 2],
          100 * ratios[ratios.size() / 10], 100 * ratios[ratios.size() * 9 / 10]);
    QVERIFY(booked.dollars() > billed.dollars() / 2 && booked.dollars() < billed.dollars() * 2);
}

} // namespace

class StormTest : public QObject {
    Q_OBJECT

    std::optional<Storm> fair_;
    std::optional<Storm> foul_;

    std::array<Storm*, 2> storms() { return {&*fair_, &*foul_}; }

private Q_SLOTS:
    void initTestCase() {
        fair_.emplace(Weather::Fair);
        foul_.emplace(Weather::Foul);
    }

    void noBudgetIsExceededAndEachIsNearlyUsedUp() {
        for (const Storm* storm : storms()) {
            for (const BucketReading& budget : storm->budgets) {
                const std::string figures = budget.title() + " used " + budget.used.text();
                QVERIFY2(budget.used.count <= budget.capacity.count && budget.shareOf(budget.used) >= 0.95,
                         figures.c_str());
            }
        }
    }

    void withoutDropsAndHostedToolsEachBudgetHasTheRelaysWholeBill() {
        for (const BucketReading& budget : fair_->budgets) {
            QCOMPARE(budget.used.money(),
                     fair_->billed([&](const StormCall& call) { return counts(budget, call.script); }));
        }
    }

    void theRelaysOwnBillForWhatItReportedIsWithinEachBudget() {
        for (const BucketReading& budget : foul_->budgets) {
            const Money billed = foul_->billed(
                [&](const StormCall& call) { return counts(budget, call.script) && call.endsInAReport(); });
            QVERIFY(billed > Money() && billed <= budget.used.money());
        }
    }

    void aReportedCallEqualsItsBillAndEveryOtherIsMarkedAndWithinItsHold() {
        for (const Storm* storm : storms()) {
            std::multiset<Money> billsOfLeavers;
            for (const StormCall& call : storm->calls) {
                if (call.record) {
                    const bool isExact = call.endsInAReport() || call.billed == Money();
                    QVERIFY2(isMarked(*call.record) != isExact, call.text().c_str());
                    QVERIFY2(!isExact || call.record->cost == call.billed, call.text().c_str());
                    QVERIFY2(!call.record->isOverHold() || (isExact && call.script.user == searchingUser),
                             call.text().c_str());
                } else if (call.billed > Money()) {
                    QVERIFY2(call.result.status == 0, call.text().c_str());
                    billsOfLeavers.insert(call.billed);
                }
            }
            std::multiset<Money> bookedForLeavers;
            for (const auto& [id, record] : storm->unclaimed) {
                if (record.cost > Money()) {
                    bookedForLeavers.insert(record.cost);
                }
            }
            QVERIFY(bookedForLeavers == billsOfLeavers);
        }
    }

    void everyKindOfCallIsAnsweredAndNoneIsSentInAFormThatItsRelayRejects() {
        for (const Storm* storm : storms()) {
            std::set<std::string> kinds;
            for (const StormCall& call : storm->calls) {
                const ClientCall& request = call.script.call;
                QVERIFY2(call.result.status < 400 || call.result.status == 429 || call.result.status >= 500,
                         (call.text() + call.result.body).c_str());
                if (call.billed > Money() && request.pdf) {
                    kinds.insert(request.path + (request.pdf->sent == Pdf::Sent::ByUrl ? " URL" : " PDF"));
                } else if (call.billed > Money()) {
                    kinds.insert(request.path + (call.script.followsOn ? " agent" : ""));
                }
            }
            QCOMPARE(kinds.size(), 13); // Four kinds on each of three paths, and embeddings.
        }
    }

    void theEstimatesAreWithinAFactorOfTwoOfTheBills() {
        printEstimates(*foul_, Mishap::CallerLeaves, "The caller left a stream");
        printEstimates(*foul_, Mishap::RelayBreaks, "The relay broke off");
        printEstimates(*foul_, Mishap::RelayTimesOut, "The relay answered 504");
        printEstimates(*foul_, Mishap::NoUsage, "No usage came");
    }

    void nothingIsHeldAtTheEnd() {
        for (Storm* storm : storms()) {
            for (const BucketReading& budget : storm->budgets) {
                QCOMPARE(budget.held.count, 0);
            }
            QCOMPARE(storm->rig.redis.reading({}).held, Money());
            QVERIFY(storm->rig.redis.call("KEYS", "*holds*").items.empty());
        }
    }

    // Spend only grows, so a refusal that took held money for spent would give less than was left at the end.
    void nobodyIsToldOfMoneyThatWasOnlyHeld() {
        for (const Storm* storm : storms()) {
            QMap<QString, int> codes;
            for (const StormCall& call : storm->calls) {
                const HttpResult& result = call.result;
                ++codes[result.errorCode()];
                if (result.errorCode() == "budget_too_small" || result.errorCode() == "insufficient_quota") {
                    const auto budget = std::ranges::find_if(
                        storm->budgets, [&](const BucketReading& each) { return counts(each, call.script); });
                    const Money left = result.errorCode() == "budget_too_small"
                                           ? moneyAfter("but ", result.errorMessage())
                                           : Money();
                    QVERIFY(left >= moneyAfter(": ", result.header("x-headgate-limit").c_str()) -
                                        budget->used.money());
                    QVERIFY(left == Money() || left < moneyAfter("cost ", result.errorMessage()));
                }
            }
            QVERIFY(codes["budget_too_small"] > 100 && codes["rate_limit_exceeded"] > 0);
        }
    }

    void forReportedCallsTheLedgerEqualsTheBill() {
        for (Storm* storm : storms()) {
            const Totals all = storm->rig.redis.today();
            QVERIFY(all.failed > 0);
            QCOMPARE(all.estimated > Money() && all.unconfirmed > Money(), storm == &*foul_);
            QCOMPARE(all.spent - all.estimated - all.unconfirmed, storm->billed(&StormCall::endsInAReport));
            for (const Dimension dimension :
                 {Dimension::User, Dimension::Model, Dimension::Team, Dimension::Plan}) {
                Totals sum;
                for (const UsageRow& row : storm->rig.redis.usage({dimension})) {
                    sum.add(row.totals);
                }
                QVERIFY(sum == all);
            }
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::StormTest)
#include "storm_test.moc"
