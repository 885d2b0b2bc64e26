#include "core/ledger/postings.h"

namespace headgate {
namespace {

constexpr const char* entriesPerStretch = "200";

void appendPostings(std::vector<Posting>& postings, std::string_view records, std::int64_t last) {
    for (Unpacker each = Unpacker::sequence(records); !each.atEnd();) {
        const std::int64_t number = last + 1 - static_cast<std::int64_t>(each.left());
        postings.emplace_back(number, each.next<JournalRecord>());
    }
}

} // namespace

std::vector<Posting> postingsIn(std::string_view records) {
    std::vector<Posting> postings;
    appendPostings(postings, records, std::numeric_limits<std::int64_t>::max() - 1);
    return postings;
}

Task<std::vector<Posting>> postingsAfter(Workspace& workspace, std::int64_t after) {
    const Reply entries = co_await workspace.redis().call(Command(
        "XRANGE", workspace.key("calls"), std::to_string(after + 1), "+", "COUNT", entriesPerStretch));
    constexpr std::size_t leastRecordBytes = 120;
    std::size_t bytes = 0;
    for (const Reply& entry : entries.items) {
        bytes += entry.items.at(1).items.at(1).text.size();
    }
    std::vector<Posting> postings;
    postings.reserve(bytes / leastRecordBytes);
    for (const Reply& entry : entries.items) {
        appendPostings(postings, entry.items[1].items[1].text, entry.items[0].number());
    }
    co_return postings;
}

Task<JournalTail::Reading> JournalTail::read(Workspace& workspace) {
    if (!workspace.journalTail()) {
        workspace.journalTail() = std::make_shared<JournalTail>();
    }
    JournalTail& tail = *workspace.journalTail();
    const AsyncMutex::Lock lock = co_await tail.reading_.lock();
    const Reply meta = co_await workspace.redis().call(
        Command("HMGET", workspace.key("meta"), "folded", "calls", "lost_at", "applied"));
    Reading reading{meta.items.at(0).number(), meta.items.at(1).number()};

    std::deque<Postings>& stretches = tail.stretches_;
    const std::string history = meta.items.at(2).text + ' ' + meta.items.at(3).text;
    if (std::exchange(tail.history_, history) != history ||
        (!stretches.empty() && (stretches.front()->front().number > reading.folded + 1 ||
                                stretches.back()->back().number > reading.calls))) {
        stretches.clear();
    }
    while (!stretches.empty() && stretches.front()->back().number <= reading.folded) {
        stretches.pop_front();
    }
    for (std::int64_t last = stretches.empty() ? reading.folded : stretches.back()->back().number;
         last < reading.calls;) {
        std::vector<Posting> postings = co_await postingsAfter(workspace, last);
        if (postings.empty()) {
            break;
        }
        last = postings.back().number;
        stretches.push_back(std::make_shared<const std::vector<Posting>>(std::move(postings)));
    }
    reading.calls = stretches.empty() ? reading.calls : stretches.back()->back().number;
    reading.stretches.assign_range(stretches);
    co_return reading;
}

} // namespace headgate
