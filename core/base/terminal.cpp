#include "core/base/terminal.h"

#include "core/base/error.h"

#include <QString>

#include <algorithm>
#include <system_error>

namespace headgate {
namespace {

bool movesToNextCellOrLine(char32_t character) {
    constexpr char32_t nextLine = 0x85; // YAML leaves this one unquoted, where an escape would be plain text.
    return character == '\t' || character == '\n' || character == nextLine;
}

std::string withControlsSpelt(std::string text, bool keepsLines) {
    if (std::ranges::all_of(
            text, [&](char byte) { return (byte >= ' ' && byte <= '~') || (keepsLines && byte == '\n'); })) {
        return text;
    }
    const QString characters = QString::fromStdString(text).replace("\r\n", "\n");
    QString shown;
    for (const QChar character : characters) {
        if (movesToNextCellOrLine(character.unicode())) {
            shown += keepsLines ? character : QChar(' ');
        } else if (character.category() == QChar::Other_Control) {
            shown += QString::asprintf("\\u%04x", character.unicode());
        } else {
            shown += character;
        }
    }
    return shown.toStdString();
}

bool writeAll(std::FILE* stream, std::string_view bytes) {
    return bytes.empty() ||
           (std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0);
}

} // namespace

std::string printable(std::string text) {
    return withControlsSpelt(std::move(text), true);
}

std::string printableLine(std::string text) {
    return withControlsSpelt(std::move(text), false);
}

void writeOut(std::string_view bytes) {
    if (!writeAll(stdout, bytes)) {
        throw Error("Cannot write to standard output ({}).", std::generic_category().message(errno));
    }
}

void writeErr(std::string_view bytes) {
    writeAll(stderr, bytes);
}

void printDone(const std::string& sentence) {
    try {
        printOut("{}\n", sentence);
    } catch (const Error& error) {
        throw Error("{} {}", sentence, error.what());
    }
}

} // namespace headgate
