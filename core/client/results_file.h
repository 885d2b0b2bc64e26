#pragma once

#include "core/client/prompt_rows.h"
#include "core/client/row_result.h"

#include <QFile>

namespace headgate {

/// "prompts.results.jsonl" for "prompts.csv".
QString resultsPathFor(const QString& promptPath);

/// `path` if there is no such file, and otherwise a numbered name beside it.
QString unusedResultsPath(const QString& path);

/// What earlier runs have written, if any have. Changes nothing. Throws BadInput if the file is no results
/// file, if it holds paid results of other requests than `rows`, or if a run is writing it.
BatchResults readResults(const QString& path, const std::vector<PromptRow>& rows);

/// The results of a run, which are only ever added to. Beside them, while calls are out, a file that ends in
/// ".sent" notes each call before it leaves, so that a killed run's calls are known.
class ResultsFile {
public:
    /// Keeps other runs out, and finishes what a killed one has left. Throws as readResults does.
    ResultsFile(const QString& path, const std::vector<PromptRow>& rows);
    ~ResultsFile();
    ResultsFile(const ResultsFile&) = delete;
    ResultsFile& operator=(const ResultsFile&) = delete;

    const BatchResults& earlier() const { return earlier_; }

    // Each throws Error if it cannot write. After that, nothing more is written.
    void noteSending(const PromptRow& row);
    void noteEnded(const PromptRow& row);
    void add(const PromptRow& row, const std::string& line);

private:
    void append(QFile& file, const std::string& text);

    QFile results_;
    QFile sent_;
    BatchResults earlier_;
    std::int64_t callsOut_ = 0;
    std::string failure_;
};

} // namespace headgate
