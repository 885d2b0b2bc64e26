#include "core/billing/provider_export.h"
#include "core/policy/policy_file.h"
#include "core/replay/player.h"
#include "tests/bench/parts.h"
#include "tests/bench/rig.h"

#include <QTemporaryDir>

namespace headgate::test {
void benchCommands() {
    for (const int users : {endUsers, 10 * endUsers}) {
        const Rig rig;
        rig.populate(users);
        fmt::print("headgatectl with {} users, each with three limits\n", users);
        const QTemporaryDir folder;
        for (const QStringList& command : std::initializer_list<QStringList>{
                 {"usage"},
                 {"usage", "--csv", "--by", "team,user,model"},
                 {"status"},
                 {"status", "--json"},
                 {"status", "--user", "user-7"},
                 {"calls", "--user", "user-7"},
                 {"keys", "create", "user-7"},
                 {"grant", "--user", "user-7", "--usd", "1"},
                 {"block", "--user", "user-7"},
                 {"holds", "list"},
                 {"doctor"},
                 {"backup", folder.filePath("backup")},
                 {"restore", folder.filePath("backup"), "--workspace", "copy"}}) {
            rig.timeCommand(command);
        }
        const QByteArray policy = QByteArray::fromStdString(policyThatLists(users));
        for (const char* verb : {"check", "diff", "apply"}) {
            rig.timeCommand({"policy", verb, "-"}, policy);
        }
        rig.timeCommand({"policy", "show"});
    }
}

void benchBilling() {
    const Rig rig;
    rig.populate(10 * endUsers);
    const QString month = QDateTime::currentDateTimeUtc().toString("yyyy-MM");
    const QTemporaryDir folder;
    fmt::print("Statements for {} customers\n", 10 * endUsers);
    rig.timeCommand({"statement", "--month", month, "--by", "customer", "--csv"});
    rig.timeCommand({"statement", "--month", month, "--by", "customer", "--pdf", folder.filePath("all.pdf")});

    constexpr int calls = 1'000'000;
    std::string activity =
        "generation_id,created_at,cost_total,tokens_prompt,tokens_completion,model_permaslug\n";
    for (int call = 0; call < calls; ++call) {
        activity += fmt::format("gen-{:030},2027-01-{:02} 05:04:04.916,0.000377,4712,1258,maker/model-{}\n",
                                call, 1 + call % 31, call % 20);
    }
    const Stopwatch reading;
    const ProviderExport read = readProviderExport(activity);
    fmt::print("Reading OpenRouter's export of {} calls, {} MB: {:.0f} ms, for {} days and models\n", calls,
               activity.size() / 1'000'000, milliseconds(reading.elapsed()), read.billed.size());
}

void benchReplay() {
    Rig rig;
    runLoad(rig.through, {.connections = 64, .calls = 100'000, .users = endUsers});
    const Stopwatch reading;
    const RecordingPtr recording = rig.redis.wait(record(rig.redis.workspace(), 1h, 100'000));
    fmt::print("Replay: {} calls of {} users under six limits\n  Reading the journal: {:.0f} ms\n",
               recording->calls.size(), endUsers, milliseconds(reading.elapsed()));
    const QString tight = QString(sixLimits).replace("100000, per: minute", "5, per: minute");
    const QString queued =
        QString(sixLimits).replace("{concurrent: 100000}", "{requests: 2000, per: second}");
    const QString allTight = QString(tight)
                                 .replace("900000000000", "20000000")
                                 .replace("concurrent: 100000", "concurrent: 1000")
                                 .replace("usd: 100000,", "usd: 10,")
                                 .replace("requests: 1000000,", "requests: 20,")
                                 .replace("usd: 1000,", "usd: 0.005,");
    for (const auto& [name, policy] : {std::pair("no limit within reach", QString(sixLimits)),
                                       {"one refuses half", tight},
                                       {"one makes a long queue", queued},
                                       {"all six within reach", allTight}}) {
        const Stopwatch playing;
        const Performance played =
            play(*recording, {}, readPolicy(policy.toStdString()).policy, [](std::size_t) {});
        fmt::print("  One policy, {}: {:.0f} ms, {} refused\n", name, milliseconds(playing.elapsed()),
                   std::ranges::count(played.fates, "", &Fate::model));
    }
    rig.timeCommand({"policy", "replay", "-"}, tight.toUtf8());
}

} // namespace headgate::test
