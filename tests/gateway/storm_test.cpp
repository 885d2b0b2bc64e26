#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QRegularExpression>

#include <random>
#include <thread>

// Thousands of calls of every kind, over three gateways, against small budgets.
namespace headgate::test {
namespace {

constexpr int callCount = 3000;
constexpr int callers = 24;

enum class Mishap { None, CallerLeaves, RelayError, RelayBreaks, NoUsage };

struct Script {
    std::string user;
    Chat chat;
    Usage usage;
    Mishap mishap = Mishap::None;
    bool streams = false;
};

/// A budget of each scope, on calls that no other of them counts.
std::string policyWith(const std::string& annsBudget, const std::string& more) {
    return "models:\n"
           "  m: {price: {input: 1.1, cached_input: 0.13, cache_write: 1.37, output: 2.3, reasoning: 2.9}, "
           "max_output: 300}\n"
           "  n: {price: {input: 0.7, output: 3.1}, max_output: 300, limits: [{usd: 0.04, per: day}]}\n"
           "plans: {shared: {shared_limits: [{usd: 0.04, per: week}]}}\n"
           "teams: {t: {limits: [{usd: 0.04, per: month}]}}\n"
           "users:\n  ann: {limits: [{usd: " +
           annsBudget +
           ", per: day}]}\n"
           "  bob: {limits: [{usd: 0.03, per: 2h}]}\n"
           "  cy: {team: t}\n  di: {team: t}\n  ed: {plan: shared}\n  flo: {plan: shared}\n" +
           more;
}

std::vector<Script> writeScripts(const std::string& key) {
    std::mt19937 random(20270102);
    const auto upTo = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
    const auto oneOf = [&](const std::vector<std::string>& choices) {
        return choices.at(random() % choices.size());
    };
    std::vector<Script> scripts(callCount);
    for (std::size_t number = 0; Script & script : scripts) {
        script.user = oneOf({"ann", "ann", "bob", "bob", "cy", "di", "ed", "flo", "gus", "gus"});
        const std::string path = oneOf({"/v1/chat/completions", "/v1/chat/completions", "/v1/responses",
                                        "/v1/messages", "/v1/embeddings"});
        const bool embeds = path == "/v1/embeddings";
        const int cap = upTo(3) == 0 ? 0 : 5 + upTo(60);
        script.streams = !embeds && upTo(1) == 0;
        script.mishap = upTo(3) == 0 ? static_cast<Mishap>(1 + upTo(3)) : Mishap::None;
        script.chat = {key,
                       script.user == "gus" ? "n" : "m",
                       script.streams ? R"("stream":true)" : R"("stream":false)",
                       {{"x-headgate-user", script.user}, {"x-headgate-max-wait", oneOf({"0", "5", "5"})}},
                       std::string(static_cast<std::size_t>(100 + upTo(300)), 'x'),
                       path};
        script.chat.fields += fmt::format(R"(,"user":"{}")", number++);
        if (cap > 0 && !embeds) {
            script.chat.fields +=
                fmt::format(R"(,"max_{}tokens":{})", path == "/v1/responses" ? "output_" : "", cap);
        }
        script.usage = {.input = 40 + upTo(100)};
        if (!embeds) {
            script.usage.output = 4 + upTo(cap > 0 ? cap - 4 : 60);
            script.usage.cached = upTo(20);
            script.usage.cacheWrite = upTo(20);
            script.usage.reasoning = path == "/v1/messages" ? 0 : upTo(4);
        }
    }
    return scripts;
}

void follow(const Script& script, RelayAnswer& answer) {
    answer.usage = script.usage;
    answer.firstToken = 2ms;
    answer.status = script.mishap == Mishap::RelayError ? 500 : 200;
    answer.reportsUsage = script.mishap != Mishap::NoUsage;
    if (script.mishap == Mishap::RelayBreaks) {
        answer.breaksAfter = script.streams ? 2 : 0;
    } else if (script.mishap == Mishap::CallerLeaves && script.streams) {
        answer.pausesAfter = 2;
    }
}

HttpResult play(const Script& script, const Endpoint& gateway) {
    HttpCall call(gateway, script.chat.wire());
    if (script.mishap != Mishap::CallerLeaves) {
        return call.finish();
    }
    if (script.streams) {
        call.readUntil("data:");
    }
    return {};
}

bool isReported(const Script& script) {
    return script.mishap == Mishap::None || (script.mishap == Mishap::CallerLeaves && !script.streams);
}

bool counts(const BucketReading& budget, const Script& script) {
    const std::map<std::string, std::string> groups{
        {"cy", "t"}, {"di", "t"}, {"ed", "shared"}, {"flo", "shared"}, {"gus", "n"}};
    return budget.subject.name == (groups.contains(script.user) ? groups.at(script.user) : script.user);
}

Money moneyAfter(const QString& words, const QString& text) {
    return usd(QRegularExpression(words + R"(\$([\d.]*\d))").match(text).captured(1).toStdString());
}

} // namespace

class StormTest : public QObject {
    Q_OBJECT

    std::optional<TestGateway> rig_;
    std::vector<Script> scripts_;
    std::vector<HttpResult> results_{callCount};
    std::vector<BucketReading> budgets_;

    /// What the relay reported for the calls that pass the filter.
    Money bill(const std::function<bool(const Script&)>& filter) {
        const PolicyPtr policy = rig_->inspection().rules->policy;
        Money sum;
        for (const TestRelay::Received& received : rig_->relay.received()) {
            const Script& script =
                scripts_.at(std::stoul(ApiRequest(received.body, *Dialect::at(received.target)).user));
            if (isReported(script) && filter(script)) {
                sum += policy->models.find(received.model)->price.cost(script.usage);
            }
        }
        return sum;
    }

private Q_SLOTS:
    void initTestCase() {
        TestGateway& rig = rig_.emplace(policyWith("0.02", ""));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        scripts_ = writeScripts(rig.redis.key("app", true));
        rig.relay.adjust([this](RelayAnswer& answer, const ApiRequest& request) {
            follow(scripts_.at(std::stoul(request.user)), answer);
        });
        const Gateway second(rig.options);
        rig.options.threads = 2;
        const Gateway third(rig.options);
        const std::array gateways{rig.endpoint(), second.url().endpoint, third.url().endpoint};

        std::atomic<std::size_t> next = 0;
        std::vector<std::jthread> threads;
        for (int caller = 0; caller < callers; ++caller) {
            threads.emplace_back([&] {
                for (std::size_t number = next++; number < scripts_.size(); number = next++) {
                    if (number == callCount / 4) {
                        rig.redis.apply(
                            policyWith("0.04", "limits: [{concurrent: 12}, {tokens: 50M, per: hour}]"));
                    }
                    results_[number] = play(scripts_[number], gateways.at(number % gateways.size()));
                }
            });
        }
        threads.clear();
        QTRY_VERIFY(rig.inspection().load.waiting == 0 && rig.inFlight() == 0);
        using Kind = Subject::Kind;
        for (const Subject& subject : {user("ann"), user("bob"), Subject{Kind::Team, "t"},
                                       Subject{Kind::Plan, "shared"}, Subject{Kind::Model, "n"}}) {
            budgets_.push_back(rig.redis.buckets(subject).at(0));
        }
    }

    void noBudgetIsExceededAndEachIsNearlyUsedUp() {
        for (const BucketReading& budget : budgets_) {
            const std::string figures = budget.title() + " used " + budget.used.text();
            QVERIFY2(budget.used.count <= budget.capacity.count && budget.shareOf(budget.used) >= 0.95,
                     figures.c_str());
        }
    }

    void theRelaysOwnBillForWhatItReportedIsWithinEachBudget() {
        for (const BucketReading& budget : budgets_) {
            const Money billed = bill([&](const Script& script) { return counts(budget, script); });
            QVERIFY(billed > Money() && billed <= budget.used.money());
        }
    }

    void nothingIsHeldAtTheEnd() {
        for (const BucketReading& budget : budgets_) {
            QCOMPARE(budget.held.count, 0);
        }
        QCOMPARE(rig_->redis.reading({}).held, Money());
        QVERIFY(rig_->redis.call("KEYS", "*holds*").items.empty());
    }

    // Spend only grows, so a refusal that took held money for spent would give less than was left at the end.
    void nobodyIsToldOfMoneyThatWasOnlyHeld() {
        QMap<QString, int> codes;
        for (std::size_t number = 0; number < results_.size(); ++number) {
            const HttpResult& result = results_[number];
            ++codes[result.errorCode()];
            if (result.errorCode() == "budget_too_small" || result.errorCode() == "insufficient_quota") {
                const auto budget = std::ranges::find_if(
                    budgets_, [&](const BucketReading& each) { return counts(each, scripts_[number]); });
                const Money left = result.errorCode() == "budget_too_small"
                                       ? moneyAfter("but ", result.errorMessage())
                                       : Money();
                QVERIFY(left >=
                        moneyAfter(": ", result.header("x-headgate-limit").c_str()) - budget->used.money());
                QVERIFY(left == Money() || left < moneyAfter("cost ", result.errorMessage()));
            }
        }
        QVERIFY(codes["budget_too_small"] > 100 && codes["rate_limit_exceeded"] > 0 &&
                codes["simulated_failure"] > 0);
    }

    void forReportedCallsTheLedgerEqualsTheBill() {
        const Totals all = rig_->redis.today();
        QVERIFY(all.estimated > Money() && all.unconfirmed > Money());
        QCOMPARE(all.spent - all.estimated - all.unconfirmed, bill([](const Script&) { return true; }));
        for (const Dimension dimension :
             {Dimension::User, Dimension::Model, Dimension::Team, Dimension::Plan}) {
            Totals sum;
            for (const UsageRow& row : rig_->redis.usage({dimension})) {
                sum.add(row.totals);
            }
            QVERIFY(sum == all);
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::StormTest)
#include "storm_test.moc"
