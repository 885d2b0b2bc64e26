#include "core/client/prompt_file.h"
#include "tests/support/check.h"
#include "tests/support/scratch_folder.h"

namespace headgate::test {
namespace {

/// Test data has apostrophes for quotation marks.
QByteArray quoted(QByteArray text) {
    return text.replace('\'', '"');
}

Prompts read(const QString& name, const QByteArray& bytes, const ChatPrompt& defaults = {.model = "m"}) {
    return readPromptFile(ScratchFolder().write(name, quoted(bytes)), defaults);
}

QByteArray summary(const Prompts& prompts) {
    QByteArray all;
    for (const PromptRow& row : prompts.rows) {
        all += QByteArray::fromStdString(row.id + ' ' + row.user + ' ') + row.body + '\n';
    }
    return all;
}

constexpr const char* byteOrderMark = "\xEF\xBB\xBF";

constexpr const char* cleanTable = "id,prompt,user,max_tokens,temperature\n"
                                   "a,'Rain, or ''shine''; déjà vu',ann,1200,0.5\n"
                                   "b,'Two\nlines',,,\n"
                                   "c,雨,bob,7,\n";

constexpr const char* cleanLines =
    "{'prompt': 'Rain', 'max_tokens': 9, 'expected': 'wet'}\n"
    "{'id': 7, 'user': 'ann', 'model': null, 'messages': [{'role': 'system', 'content': 'Own'}]}\n"
    "{'custom_id': 'x', 'method': 'POST', 'url': '/v1/chat/completions', 'body': {'model': 'n', 'stream': "
    "true, "
    "'max_completion_tokens': 5, 'own': {'z': 1, 'a': 2}, 'messages': [{'role': 'user', 'content': 'Hi'}]}}\n"
    "{'custom_id': 'y', 'url': '/v1/embeddings', 'body': {'input': 'Snow'}}\n";

} // namespace

class PromptFileTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTableIsTheSameHoweverItWasSaved_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        const QByteArray clean = cleanTable;
        const QByteArray rows = clean.mid(clean.indexOf('\n'));
        const auto add = [](const char* title, const QByteArray& bytes, const QString& name = "p.csv") {
            QTest::newRow(title) << name << bytes;
        };
        add("clean", clean);
        add("mark", byteOrderMark + clean);
        add("CRLF", QByteArray(clean).replace("\n", "\r\n"));
        add("CR", QByteArray(clean).replace('\n', '\r'));
        add("no last line end", clean.chopped(1));
        add("header case", "ID, Prompt ,USER,Max Tokens,'Temperature'" + rows);
        add("title", "Prompts for ''May'', final,,\n\n,,,\n" + clean);
        add("blank rows", QByteArray(clean).replace("\nb,", "\n\n,,,,\n \nb,") + "\n\n");
        add("joined", QByteArray(clean).replace("\nb,", "\nid,prompt,user,max_tokens,temperature\nb,"));
        add("semicolons", "sep=;\nid;prompt;user;max_tokens;temperature\n"
                          "a;'Rain, or ''shine''; déjà vu';ann;1200;0,5\nb;'Two\nlines'\nc;雨;bob;7;;\n");
        add("tabs",
            "id\tprompt\tuser\tmax_tokens\ttemperature\n"
            "a\tRain, or 'shine'; déjà vu\tann\t1,200\t0.5\nb\t'Two\nlines'\nc\t雨\tbob\t7.0\n",
            "p.TXT");
        add("Notepad", clean, "p.csv.txt");
    }
    void aTableIsTheSameHoweverItWasSaved() {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        QCOMPARE(summary(read(name, bytes)),
                 quoted("a ann {'max_tokens':1200,'messages':[{'role':'user','content':"
                        "'Rain, or \\'shine\\'; déjà vu'}],'model':'m','temperature':0.5}\n"
                        "b console {'messages':[{'role':'user','content':'Two\\nlines'}],'model':'m'}\n"
                        "c bob {'max_tokens':7,'messages':[{'role':'user','content':'雨'}],'model':'m'}\n"));
    }

    void jsonLinesKeepWhatTheySayAndTakeTheRestFromTheDefaults() {
        const ChatPrompt defaults{.model = "m", .maxTokens = 3, .system = "Usual"};
        const Prompts prompts = read("p.jsonl", cleanLines, defaults);
        QCOMPARE(
            summary(prompts),
            quoted("1 console {'max_tokens':9,'messages':[{'role':'system','content':'Usual'},"
                   "{'role':'user','content':'Rain'}],'model':'m'}\n"
                   "7 ann {'max_tokens':3,'messages':[{'role':'system','content':'Own'}],'model':'m'}\n"
                   "x console {'max_completion_tokens':5,'messages':[{'role':'system','content':'Usual'},"
                   "{'role':'user','content':'Hi'}],'model':'n','own':{'z':1,'a':2}}\n"
                   "y console {'input':'Snow','model':'m'}\n"));
        QVERIFY(prompts.ignored == std::set<std::string>{"expected"});
        QCOMPARE(prompts.rows.back().dialect->kind, Dialect::Kind::Embeddings);
        const QByteArray saved = byteOrderMark + QByteArray(cleanLines).replace("\n", " \r\n\r\n");
        QCOMPARE(summary(read("p.jsonl", saved, defaults)), summary(prompts));
    }

    void aLoneColumnAndATextFileHaveOnePromptALine() {
        const Prompts lines = read("p.txt", byteOrderMark + QByteArray("One, two; three\r\n\r\n Four \r\n"));
        QCOMPARE(lines.rows.size(), 2);
        QCOMPARE(lines.rows.back().line, 3);
        CHECK_CONTAINS(lines.rows.front().body.toStdString(), quoted("'One, two; three'").toStdString());
        QCOMPARE(summary(read("p.csv", "Prompt\nOne, two; three\n'Four'\n")), summary(lines));
    }

    void aBadFileIsRefusedWithItsLineAndCause_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("message");
        const std::vector<std::array<const char*, 3>> cases{
            {"p.csv", "id,text\n1,Hi\n", "a column named 'prompt'"},
            {"p.csv", "id,prompt\n", "It has no prompts"},
            {"p.csv", "prompt,Prompt\na,b\n", "Line 1: The header has the column 'Prompt' twice"},
            {"p.csv", "id,prompt\n1,'a\nb'\n2,One, two\n", "Line 4: Field 3 has no column"},
            {"p.csv", "id,prompt\n1,a\n2,'open\n3,b\n", "Line 3: A quotation mark opens a field"},
            {"p.csv", "id,prompt\n1,'Say 'hi''\n", "Line 2: A field goes on after"},
            {"p.csv", "id,prompt\n1,a\n2,\n", "Line 3: It has no prompt"},
            {"p.csv", "id,prompt\n1,a\n1,b\n", "Line 3: Its id, '1', is also that of line 2"},
            {"p.csv", "prompt;max_tokens\na;1.000\n",
             "Line 2: In the column max_tokens: '1.000' could be read"},
            {"p.csv", "prompt,temperature\na,7\n",
             "Line 2: In the column temperature: '7' is not from 0 to 2"},
            {"p.csv", "prompt\nplain\ncaf\xE9\n", "Line 3: It is not UTF-8"},
            {"p.jsonl", "{'prompt': 'a'}\n{'prompt': 'b\n", "Line 2: It is not a whole JSON object"},
            {"p.jsonl", "{'text': 'a'}\n", "Line 1: It needs either a 'prompt' or 'messages'"},
            {"p.jsonl", "{'prompt': 'a', 'max_tokens': -1}\n", "Line 1: 'max_tokens' must be"},
            {"p.jsonl", "{'url': '/v1/images', 'body': {}}\n", "Line 1: A gateway does not serve its url"},
            {"p.xlsx", "PK", "save a spreadsheet as CSV"}};
        for (const auto& [name, bytes, message] : cases) {
            QTest::newRow(message) << name << QByteArray(bytes) << message;
        }
    }
    void aBadFileIsRefusedWithItsLineAndCause() {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, message);
        CHECK_CONTAINS(failureOf<BadInput>([&] { read(name, bytes); }), message);
    }

    void aFilePastTheLimitIsRefusedUnread() {
        const QByteArray neverParsed = QByteArray("no JSON\n").repeated(1'100'000);
        CHECK_CONTAINS(failureOf<BadInput>([&] { read("p.jsonl", neverParsed); }), "at most 1,000,000 rows");
        const ScratchFolder folder;
        QVERIFY(QFile::resize(folder.write("p.txt", ""), qint64{1} << 32U));
        CHECK_CONTAINS(failureOf<BadInput>([&] { readPromptFile(folder.path("p.txt"), {}); }),
                       "larger than 200 MiB");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::PromptFileTest)
#include "prompt_file_test.moc"
