#include "core/client/prompt_file.h"

#include "core/base/csv_reader.h"
#include "core/base/files.h"
#include "core/client/csv_prompts.h"
#include "core/client/json_prompts.h"

#include <QFileInfo>

namespace headgate {
namespace {

constexpr std::size_t largestFile = std::size_t{200} << 20U; // As for OpenAI's batches.

enum class Kind { Table, JsonLines, Text };

Kind kindOf(const QString& path) {
    static const QMap<QString, Kind> kinds{{"csv", Kind::Table},       {"tsv", Kind::Table},
                                           {"jsonl", Kind::JsonLines}, {"ndjson", Kind::JsonLines},
                                           {"json", Kind::JsonLines},  {"txt", Kind::Text}};
    const QFileInfo file(path.toLower());
    if (!kinds.contains(file.suffix())) {
        throw BadInput("Its name must end in .csv, .jsonl or .txt; save a spreadsheet as CSV.");
    }
    // Notepad saves "prompts.csv" as "prompts.csv.txt".
    const Kind kind = kinds[file.suffix()];
    return kind == Kind::Text ? kinds.value(QFileInfo(file.completeBaseName()).suffix(), kind) : kind;
}

/// A quick count that errs low, so that a file which is far too long is refused before it is worked through.
std::int64_t rowsAtLeast(std::string_view text, Kind kind) {
    constexpr std::int64_t headerAndTitles = 100;
    std::int64_t rows = 0;
    bool isQuoted = false;
    bool hasContent = false;
    for (const char c : text) {
        isQuoted = isQuoted != (c == '"' && kind != Kind::JsonLines);
        hasContent = hasContent || QChar::isLetterOrNumber(static_cast<unsigned char>(c));
        rows += c == '\n' && !isQuoted && std::exchange(hasContent, false) ? 1 : 0;
    }
    return rows - headerAndTitles;
}

void readLines(std::string_view text, Kind kind, PromptCollector& collector) {
    for (std::int64_t number = 1; !text.empty(); ++number) {
        const std::string_view whole = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(whole.size() + 1, text.size()));
        if (const std::string line = QString::fromUtf8(whole).trimmed().toStdString(); !line.empty()) {
            atLine(number, [&] {
                collector.add(number, kind == Kind::Text ? GivenRow{.prompt = line}
                                                         : readJsonPrompt(line, collector));
            });
        }
    }
}

} // namespace

Prompts readPromptFile(const QString& path, const ChatPrompt& defaults) {
    try {
        const Kind kind = kindOf(path);
        if (!QFileInfo(path).isFile()) { // A pipe could not be read again to resume.
            throw BadInput("Cannot read it; check the path, and that it is a plain file.");
        }
        const std::string text = userFileText(path.toStdString(), largestFile);
        Prompts::checkCount(rowsAtLeast(text, kind));
        PromptCollector collector(defaults);
        if (kind == Kind::Table || (kind == Kind::Text && isTabbedTable(text))) {
            readCsvPrompts(text, collector);
        } else {
            readLines(text, kind, collector);
        }
        return std::move(collector).finish();
    } catch (const BadInput& error) {
        throw BadInput("{}: {}", path.toStdString(), error.what());
    }
}

Prompts repeatPrompt(const std::string& prompt, std::int64_t times, const ChatPrompt& defaults) {
    if (QString::fromStdString(prompt).trimmed().isEmpty()) {
        throw BadInput("The prompt is empty.");
    }
    PromptCollector collector(defaults);
    collector.add(0, {.prompt = prompt});
    Prompts prompts = std::move(collector).finish();
    prompts.rows.resize(static_cast<std::size_t>(times), PromptRow(prompts.rows.front()));
    for (std::int64_t number = 0; PromptRow& row : prompts.rows) {
        row.id = std::to_string(++number);
    }
    return prompts;
}

} // namespace headgate
