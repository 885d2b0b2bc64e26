#include "core/relay/pdf_pages.h"

#include <QByteArray>
#include <QFile>
#include <QScopeGuard>
#include <fmt/core.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace headgate {
namespace {

constexpr Duration longestCount = 2s;
constexpr int qpdfWarned = 3; // The file is damaged, but could be read.

/// A file in memory, so that a prompt never reaches the disk.
struct MemoryFile : QFile {
    MemoryFile() { open(memfd_create("pdf", MFD_CLOEXEC), ReadWrite | Unbuffered, AutoCloseHandle); }
};

/// Returns the exit code, or nothing if the program did not start or was killed.
std::optional<int> runProgram(std::vector<std::string> words, const QFile& input, const QFile& output) {
    std::vector<char*> arguments;
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    std::string path = "PATH=" + qgetenv("PATH").toStdString(); // The relays' keys stay here.
    const std::array<char*, 2> environment{path.data(), nullptr};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    const auto freeFiles = qScopeGuard([&] { posix_spawn_file_actions_destroy(&files); });
    posix_spawn_file_actions_adddup2(&files, input.handle(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output.handle(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, arguments.front(), &files, nullptr, arguments.data(), environment.data()) != 0 ||
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || !WIFEXITED(status)) {
        return std::nullopt;
    }
    return WEXITSTATUS(status);
}

// The pages are listed, since the count that a file states for itself can be false.
Task<> countPages(std::string_view base64, Stopwatch asked, std::optional<std::int64_t>& pages) {
    const Duration left = longestCount - asked.elapsed();
    MemoryFile pdf;
    MemoryFile listing;
    if (left < 10ms || !pdf.isOpen() || !listing.isOpen() ||
        pdf.write(QByteArray::fromBase64(QByteArray::fromRawData(base64.begin(), std::ssize(base64)))) < 0) {
        co_return;
    }
    const std::optional<int> code =
        runProgram({"timeout", "--signal=KILL", fmt::format("{:.3f}", toSeconds(left)), "prlimit",
                    "--as=1073741824", "--fsize=16777216", "--core=0", "qpdf", "--show-pages", "/dev/stdin"},
                   pdf, listing);
    if ((code == 0 || code == qpdfWarned) && listing.seek(0)) {
        const qsizetype listed = ('\n' + listing.readAll()).count("\npage ");
        pages = listed > 0 ? std::optional(listed) : std::nullopt;
    }
}

} // namespace

Task<std::optional<std::int64_t>> PageCounter::count(std::string_view base64, Stopwatch asked) {
    std::optional<std::int64_t> pages;
    co_await runOn(loop_.executor(), countPages(base64, asked, pages));
    co_return pages;
}

} // namespace headgate
