#include "core/client/results_file.h"

#include "core/http/json_parser.h"

#include <QDir>
#include <QRegularExpression>

#include <sys/file.h>

namespace headgate {
namespace {

QString sentPathFor(const QString& path) {
    return path + ".sent";
}

std::string note(const PromptRow& row, bool isOut) {
    return fmt::format("{{\"id\":{},\"request\":\"{}\",\"out\":{}}}\n", jsonString(row.id), row.fingerprint,
                       isOut);
}

/// The lock goes with the process, however that ends.
void openLocked(QFile& file, QIODevice::OpenMode mode, int lock) {
    if (file.exists() && !QFileInfo(file).isFile()) {
        throw BadInput("{}: It is not a plain file; choose another results file.",
                       file.fileName().toStdString());
    }
    if (!file.open(mode)) {
        throw BadInput("{}: Cannot open it ({}); choose another results file.", file.fileName().toStdString(),
                       file.errorString().toStdString());
    }
    if (flock(file.handle(), lock | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw BadInput("{}: Another run is writing it; wait for that one, or stop it.",
                       file.fileName().toStdString());
    }
}

RowResult cutOff(std::string id, std::string fingerprint) {
    return {.id = std::move(id),
            .fingerprint = std::move(fingerprint),
            .error = "The run ended after this row was sent, and before its answer was written."};
}

/// All that earlier runs have left.
class Remains {
public:
    Remains(const QString& path, const std::vector<PromptRow>& rows) : results(rows.size()), rows_(rows) {
        QFile file(path);
        QFile sent(sentPathFor(path));
        if (file.size() == 0 && sent.size() == 0) {
            return;
        }
        for (std::size_t row = 0; row < rows.size(); ++row) {
            rowsById_.emplace(rows[row].id, row);
        }
        try {
            if (file.open(QIODevice::ReadOnly)) {
                readLines(file, sent.exists());
                readNotes(sent);
            }
            requireSameRequests();
        } catch (const BadInput& error) {
            throw BadInput("{}: {}", path.toStdString(), error.what());
        }
    }

    BatchResults results;
    std::vector<RowResult> unwritten; ///< The calls that were out when a run was killed.
    qint64 wholeBytes = 0;            ///< Up to a last line that is torn.
    bool lacksLineEnd = false;

private:
    void adopt(const RowResult& result) {
        const auto row = rowsById_.find(result.id);
        if (row != rowsById_.end() && rows_[row->second].fingerprint == result.fingerprint) {
            results.set(row->second, std::make_shared<const RowResult>(result));
        } else if (result.status != RowStatus::Failed) { // A failed row may be mended.
            strangers_.push_back(result.id);
        }
    }

    void adoptCutOff(const RowResult& result) {
        const auto row = rowsById_.find(result.id);
        const RowResultPtr known = row == rowsById_.end() ? nullptr : results[row->second];
        if (!known || known->status == RowStatus::Failed) {
            adopt(unwritten.emplace_back(result));
        }
    }

    void readLines(QFile& file, bool wasKilled) {
        constexpr QByteArrayView byteOrderMark = "\xEF\xBB\xBF";
        file.skip(file.peek(byteOrderMark.size()) == byteOrderMark ? byteOrderMark.size() : 0);
        for (std::int64_t number = 1; !file.atEnd(); ++number) {
            const QByteArray line = file.readLine();
            if (const auto result = RowResult::parse({line.begin(), line.end()})) {
                adopt(*result);
            } else if (!line.endsWith('\n') && readTornLine(line, wasKilled)) {
                return;
            } else if (!line.trimmed().isEmpty()) {
                throw BadInput("Line {} is not a batch's result, so the file stays as it is; mend that line, "
                               "or choose another results file.",
                               number);
            }
            wholeBytes = file.pos();
            lacksLineEnd = !line.endsWith('\n');
        }
    }

    /// Returns whether it is the beginning of a result, whose row is known.
    bool readTornLine(const QByteArray& line, bool wasKilled) {
        static const QRegularExpression start(R"re(^\{"id":("(?:[^"\\]|\\.)*"),"request":"(\w+)",)re");
        if (line.contains('\r')) { // Many results, which an editor has given other line ends.
            return false;
        }
        if (const QRegularExpressionMatch match = start.match(QString::fromUtf8(line)); match.hasMatch()) {
            adoptCutOff(cutOff(std::string(textIn(parseJson(match.captured(1).toStdString()))),
                               match.captured(2).toStdString()));
            return true;
        }
        return wasKilled && line.startsWith('{');
    }

    // A torn note is of a call that never left, or whose end is then taken as unknown.
    void readNotes(QFile& sent) {
        std::map<std::string, std::string> out;
        if (sent.exists() && !sent.open(QIODevice::ReadOnly)) {
            throw BadInput("Cannot read {} ({}).", sent.fileName().toStdString(),
                           sent.errorString().toStdString());
        }
        while (!sent.atEnd()) {
            const JsonFound found = parseJson(sent.readLine().toStdString());
            const std::string id(textIn(found["id"]));
            if (bool isOut = false; found["out"].get(isOut) == simdjson::SUCCESS && isOut) {
                out[id] = textIn(found["request"]);
            } else {
                out.erase(id);
            }
        }
        for (const auto& [id, fingerprint] : out) {
            adoptCutOff(cutOff(id, fingerprint));
        }
    }

    void requireSameRequests() const {
        if (!strangers_.empty()) {
            throw BadInput("It has a result for the row '{}', which {}. Put that back to resume, or choose "
                           "another results file to start afresh.",
                           strangers_.front(),
                           rowsById_.contains(strangers_.front())
                               ? "then had another prompt, model, user or parameter"
                               : "is not in this batch");
        }
    }

    const std::vector<PromptRow>& rows_;
    std::unordered_map<std::string_view, std::size_t> rowsById_;
    std::vector<std::string> strangers_;
};

} // namespace

QString resultsPathFor(const QString& promptPath) {
    const QString ending = QFileInfo(promptPath).suffix();
    return promptPath.chopped(ending.isEmpty() ? 0 : ending.size() + 1) + ".results.jsonl";
}

QString unusedResultsPath(const QString& path) {
    static const QRegularExpression ending(R"(((?<=\.results)-\d+)?\.jsonl$)");
    QString unused = path;
    for (int number = 2; QFileInfo::exists(unused); ++number) {
        unused = QString(path).remove(ending) + QStringLiteral("-%1.jsonl").arg(number);
    }
    return unused;
}

BatchResults readResults(const QString& path, const std::vector<PromptRow>& rows) {
    if (!QFileInfo(path).dir().exists()) {
        throw BadInput("{}: There is no such folder; choose another results file.", path.toStdString());
    }
    if (QFile file(path); file.exists()) {
        openLocked(file, QIODevice::ReadOnly, LOCK_SH);
    }
    return Remains(path, rows).results;
}

ResultsFile::ResultsFile(const QString& path, const std::vector<PromptRow>& rows)
    : results_(path), sent_(sentPathFor(path)) {
    if (!results_.exists()) { // Whoever removed it wants to start afresh.
        sent_.remove();
    }
    openLocked(results_, QIODevice::Append | QIODevice::Unbuffered, LOCK_EX);
    Remains remains(path, rows);
    if (remains.wholeBytes < results_.size() && !results_.resize(remains.wholeBytes)) {
        throw Error("Cannot drop the torn last line of {} ({}).", path.toStdString(),
                    results_.errorString().toStdString());
    }
    append(results_, remains.lacksLineEnd ? "\n" : "");
    for (const RowResult& result : remains.unwritten) {
        append(results_, result.line());
    }
    earlier_ = std::move(remains.results);
    openLocked(sent_, QIODevice::WriteOnly | QIODevice::Unbuffered, LOCK_EX);
}

ResultsFile::~ResultsFile() {
    if (callsOut_ == 0) {
        sent_.remove();
    }
}

void ResultsFile::append(QFile& file, const std::string& text) {
    if (failure_.empty() && file.write(text.data(), std::ssize(text)) != std::ssize(text)) {
        failure_ = fmt::format("Cannot write {} ({}); make room for it.", file.fileName().toStdString(),
                               file.error() == QFile::NoError ? "only part of a line fitted"
                                                              : file.errorString().toStdString());
    }
    if (!failure_.empty()) {
        throw Error("{}", failure_);
    }
}

void ResultsFile::noteSending(const PromptRow& row) {
    append(sent_, note(row, true));
    ++callsOut_;
}

void ResultsFile::noteEnded(const PromptRow& row) {
    append(sent_, note(row, false));
    --callsOut_;
}

void ResultsFile::add(const PromptRow& row, const std::string& line) {
    append(results_, line);
    noteEnded(row);
}

} // namespace headgate
