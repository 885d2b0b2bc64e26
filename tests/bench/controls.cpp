#include "tests/bench/parts.h"
#include "tests/bench/rig.h"
#include "tests/bench/stalls.h"
#include "tests/support/scratch_folder.h"
#include "tests/ui/console_driver.h"

// What operators start themselves: edits, reports, chats and batches.
namespace headgate::test {
namespace {

/// From the action until the window shows its end.
void timeInWindow(const std::string& name, const std::function<void()>& action,
                  const std::function<bool()>& hasEnded) {
    idleFor(1s);
    Stalls stalls;
    const Stopwatch waiting;
    action();
    do {
        idleFor(5ms);
        if (waiting.elapsed() > 2min) {
            throw Error("{} did not end.", name);
        }
    } while (!hasEnded());
    fmt::print("  {}: {:.0f} ms; the longest stall {:.0f} ms\n", name, milliseconds(waiting.elapsed()),
               milliseconds(stalls.longest.first));
}

std::function<bool()> showing(const ConsoleDriver& console, const QString& part) {
    return [&console, part] { return console.text().contains(part); };
}

} // namespace

void benchEditing() {
    for (const int users : {100, endUsers, 10 * endUsers}) {
        fmt::print("The window, with {} users who are all listed in the policy and have called\n", users);
        Rig rig;
        rig.populate(users);
        rig.redis.apply(policyThatLists(users));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        timeInWindow(
            "Opening Limits & budgets", [&] { console.click("Limits & budgets"); },
            showing(console, "No changes"));
        QWidget* amount = console.find("Amount");
        const auto keystroke = [&] { QTest::keyClick(amount, Qt::Key_Backspace); };
        const auto offersApply = [&] { return console.find("Apply")->isEnabled(); };
        timeInWindow("From the first keystroke to its review", keystroke, showing(console, "→"));
        console.click("Discard");
        amount = console.find("Amount");
        timeInWindow("From the first keystroke until Apply is offered", keystroke, offersApply);
        timeInWindow("From the next keystroke until Apply is offered", keystroke, offersApply);
        timeInWindow("Applying it", [&] { console.click("Apply"); }, showing(console, "Applied as version"));
        console.click("History");
        timeInWindow(
            "Its difference in History", [&] { console.clickRow("History", "3", 1); }, showing(console, "→"));

        const ScratchFolder folder;
        console.command("Statement for teams or customers…");
        console.choose("Period", console.find<QComboBox>("Period")->itemText(0));
        timeInWindow(
            "A statement by customer", [&] { console.click("By customer"); },
            showing(console, "Customers: "));
        for (const QString& kind : {QString("CSV"), QString("PDF")}) {
            const QString path = folder.path("statement." + kind.toLower());
            console.click("Save as " + kind + "…");
            timeInWindow(
                qPrintable("Saving it as " + kind), [&] { console.pickFile(path); },
                [&] { return QFile::exists(path); });
        }
    }
}

void benchTestClient() {
    Rig rig;
    rig.redis.apply(QString(sixLimits).replace("100000, per: minute", "9000000, per: minute").toStdString());
    const ScratchFolder folder;
    const QStringList toGateway{"--model", "m",         "--max-tokens",
                                "48",      "--gateway", rig.through.url.text().c_str()};
    fmt::print("The test client, under six limits\n");
    rig.timeCommand(QStringList{"send", "Hello"} + toGateway);
    for (const int rows : {1000, 100'000}) {
        fmt::print("A batch of {} prompts, estimated, sent, and resumed with nothing left\n", rows);
        const QString file = folder.write(QString("%1.txt").arg(rows), numberedPrompts(rows));
        for (const char* how : {"--estimate", "--yes", "--yes"}) {
            rig.timeCommand(QStringList{"batch", file, how, "--concurrency", "64"} + toGateway);
        }
    }

    fmt::print("In the window, with a gateway of its own\n");
    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(rig.redis, rig.relay.target()));
    console.click("Test client");
    console.click("More…");
    for (const int tokens : {48, 8000}) {
        console.click("New chat");
        console.type("Max tokens", QString::number(tokens));
        console.type("Prompt", "Hello");
        timeInWindow(
            fmt::format("A reply of {} tokens, until its cost shows", tokens), [&] { console.click("Send"); },
            showing(console, "Settled at"));
    }
    console.click("Batch");
    console.click("More…");
    console.type("Max tokens", "48");
    console.type("Calls at once", "64");
    for (const int rows : {1000, 100'000}) {
        console.type("File of prompts",
                     folder.write(QString("window-%1.txt").arg(rows), numberedPrompts(rows)));
        console.shows(QLocale(QLocale::English).toString(rows) + " to send");
        timeInWindow(
            fmt::format("A batch of {} prompts", rows), [&] { console.click("Start"); },
            showing(console, "Nothing is left to send"));
    }
}

} // namespace headgate::test
