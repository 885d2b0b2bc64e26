#include "core/base/files.h"
#include "core/policy/policy_file.h"
#include "core/watch/watch_rules.h"
#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_gateway.h"

#include <QTemporaryDir>

#include <deque>

// The README and the pages under docs/, taken at their word.
namespace headgate::test {
namespace {

QStringList pages() {
    QStringList names{"README.md"};
    for (const QString& name : QDir(HEADGATE_SOURCE "/docs").entryList({"*.md"})) {
        names.append("docs/" + name);
    }
    return names;
}

QString textOf(const QString& path) {
    return QString::fromStdString(userFileText(QDir(HEADGATE_SOURCE).filePath(path).toStdString()));
}

QStringList allOf(const QString& pattern, const QString& text) {
    QStringList found;
    for (const QRegularExpressionMatch& match : QRegularExpression(pattern).globalMatch(text)) {
        found.append(match.captured(1));
    }
    return found;
}

/// All but those that build or install.
void addBlocksOf(const QString& language) {
    QTest::addColumn<QString>("block");
    for (const QString& page : pages()) {
        int number = 0;
        for (const QString& block : allOf("(?s)```" + language + "\n(.*?)```", textOf(page))) {
            if (!block.contains("./run") && !block.contains("sudo ")) {
                QTest::addRow("%s, %d", qPrintable(page), ++number) << block;
            }
        }
    }
}

/// Someone at a shell, with the files that the manual speaks of, whose provider is the simulated relay.
class Reader {
public:
    Reader() {
        redis_.apply(starterPolicyText());
        redis_.call("SET", "rate_limit:ann", "3", "EX", "3600");
        const QDir seeds(HEADGATE_SOURCE "/tests/fuzz/seeds");
        QFile::copy(seeds.filePath("prompts.csv"), folder_.filePath("tickets.csv"));
        QFile::copy(seeds.filePath("prices.json"), folder_.filePath("model_prices_and_context_window.json"));
    }

    /// Throws Error if it fails. What would run until it is stopped is left running, on a free port.
    void type(QString line) {
        line.remove(QRegularExpression(" +(#.*|&)$"));
        line.replace("KEY=…", "KEY=" + QString::fromStdString(relay_.target().key));
        line.replace(QRegularExpression("(?<=--relay |_URL=)\\S+"), relayUrl_);
        if (line.contains(" demo relay ")) {
            relayUrl_ =
                start(line.replace(QRegularExpression("--listen \\S+"), "--listen 0")).url().text().c_str();
        } else if (line.contains(" serve ")) {
            gatewayUrl_ = start(line + " --listen 0").url().text().c_str();
        } else if (line.contains(" demo traffic ")) {
            start(line + " --gateway " + gatewayUrl_);
            await("simulated users call",
                  [this] { return redis_.call("XLEN", "headgate:{trial}:calls").integer > 9; });
        } else if (const Finished finished = start(line).finish(); finished.status != 0) {
            throw Error("'{}' failed: {}", line.toStdString(), finished.err.toStdString());
        }
    }

private:
    Program& start(const QString& line) {
        return *programs_.emplace_front(std::make_unique<Program>(
            "env", QStringList{"--chdir", folder_.path(), "bash", "-o", "pipefail", "-c", line},
            Environment{{"PATH", QFileInfo(HEADGATECTL).path() + ':' + qEnvironmentVariable("PATH")},
                        {"HEADGATE_REDIS_URL", redis_.url().c_str()},
                        {"HEADGATE_RELAY_KEY", relay_.target().key.c_str()}}));
    }

    QTemporaryDir folder_;
    TestRedis redis_;
    TestRelay relay_;
    QString relayUrl_ = relay_.target().url.text().c_str();
    QString gatewayUrl_;
    std::deque<std::unique_ptr<Program>> programs_;
};

} // namespace

class ManualTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void itsCommandsWork_data() { addBlocksOf("sh"); }

    void itsCommandsWork() {
        QFETCH(QString, block);
        Reader reader;
        for (const QString& line : block.trimmed().split('\n')) {
            QCOMPARE(failureOf<Error>([&] { reader.type(line); }), "");
        }
    }

    void itsPoliciesAndRulesAreValid_data() { addBlocksOf("yaml"); }

    void itsPoliciesAndRulesAreValid() {
        QFETCH(QString, block);
        if (block.startsWith("watch:")) {
            QCOMPARE(std::ssize(readWatchRules(block.toStdString())), block.count("- {"));
        } else {
            const bool hasModels = block.contains(QRegularExpression("(?m)^models:"));
            const Finished checked =
                ctl({"policy", "check", "-"}, {},
                    (hasModels ? block.toStdString() : withModels(block.toStdString())).c_str());
            QVERIFY2(checked.status == 0, qPrintable(checked.err));
        }
    }

    void itsLinksLeadSomewhereAndTheReadmeHasOneToEveryPage() {
        for (const QString& page : pages()) {
            QVERIFY2(page == "README.md" || textOf("README.md").contains("](" + page + ')'),
                     qPrintable(page));
            for (const QString& link : allOf(R"(\]\(([^):]+)\))", textOf(page))) {
                const QString file =
                    link.startsWith('#') ? page : QFileInfo(page).path() + '/' + link.section('#', 0, 0);
                QVERIFY2(QDir(HEADGATE_SOURCE).exists(file), qPrintable(page + ": " + link));
                if (link.contains('#')) {
                    QStringList anchors = allOf("(?m)^#+ (.*)", textOf(file).toLower());
                    anchors.replaceInStrings(QRegularExpression("[^\\w -]"), "").replaceInStrings(" ", "-");
                    QVERIFY2(anchors.contains(link.section('#', 1)), qPrintable(page + ": " + link));
                }
            }
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ManualTest)
#include "manual_test.moc"
