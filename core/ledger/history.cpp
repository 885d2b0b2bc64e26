#include "core/ledger/history.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr std::int64_t slotsPerRead = 400;
constexpr double fillSteps = 10'000;

std::int64_t slotAt(Resolution resolution, Instant instant) {
    return instant.time_since_epoch() / resolution.step;
}

std::string fieldOf(Resolution resolution, std::int64_t slot) {
    return fmt::format("{}:{}", resolution.step / 1s, slot % resolution.slots);
}

std::optional<std::int64_t> packedFill(std::optional<double> fill) {
    return fill ? std::optional<std::int64_t>(std::llround(*fill * fillSteps)) : std::nullopt;
}

std::optional<double> unpackFill(Unpacker& fields) {
    const auto steps = fields.next<std::optional<std::int64_t>>();
    return steps ? std::optional(static_cast<double>(*steps) / fillSteps) : std::nullopt;
}

void packLines(Packer& out, const std::vector<Sample::Line>& lines) {
    out.array(lines.size());
    for (const auto& [name, today, fill, allowed] : lines) {
        out.arrayOf(name, today.requests, today.input, today.output, today.spent, packedFill(fill), allowed);
    }
}

std::vector<Sample::Line> unpackLines(Unpacker rows) {
    std::vector<Sample::Line> lines;
    while (!rows.atEnd()) {
        Unpacker fields = rows.array();
        Sample::Line& line = lines.emplace_back();
        fields >> line.name >> line.today.requests >> line.today.input >> line.today.output >>
            line.today.spent;
        line.fill = unpackFill(fields);
        fields >> line.allowed;
    }
    return lines;
}

std::string pack(const Sample& sample) {
    const Totals& today = sample.today;
    Packer out;
    out.array(15) << sample.at << sample.day << today.requests << today.refused << today.failed << today.input
                  << today.output << today.spent << packedFill(sample.fill) << sample.listsAllUsers;
    packLines(out, sample.models);
    packLines(out, sample.users);
    packLines(out, sample.groups);
    return (out << sample.waiting << sample.longestWait).bytes();
}

Sample unpack(const std::string& record) {
    Sample sample;
    Totals& today = sample.today;
    Unpacker fields(record);
    fields >> sample.at >> sample.day >> today.requests >> today.refused >> today.failed >> today.input >>
        today.output >> today.spent;
    sample.fill = unpackFill(fields);
    fields >> sample.listsAllUsers;
    sample.models = unpackLines(fields.array());
    sample.users = unpackLines(fields.array());
    sample.groups = unpackLines(fields.array());
    fields >> sample.waiting >> sample.longestWait;
    return sample;
}

} // namespace

Task<> storeSample(Workspace& workspace, const Sample& sample, Instant previous) {
    const std::string record = pack(sample);
    Command command("HSET", workspace.key("history"));
    for (const Resolution& resolution : resolutions) {
        const std::int64_t slot = slotAt(resolution, sample.at);
        if (slot != slotAt(resolution, previous)) {
            command.words.push_back(fieldOf(resolution, slot));
            command.words.push_back(record);
        }
    }
    if (command.words.size() > 2) {
        co_await workspace.redis().call(std::move(command));
    }
}

Task<std::vector<Sample>> readSamples(Workspace& workspace, Resolution resolution, Instant from, Instant to) {
    const std::int64_t last = slotAt(resolution, to);
    std::vector<Sample> samples;
    for (std::int64_t first = std::max(slotAt(resolution, from), last - resolution.slots + 1); first <= last;
         first += slotsPerRead) {
        Command command("HMGET", workspace.key("history"));
        for (std::int64_t slot = first; slot <= std::min(last, first + slotsPerRead - 1); ++slot) {
            command.words.push_back(fieldOf(resolution, slot));
        }
        const Reply records = co_await workspace.redis().call(std::move(command));
        std::int64_t slot = first;
        for (const Reply& record : records.items) {
            // A field may still hold a sample from an earlier turn of the ring.
            if (Sample sample = record.isNil() ? Sample() : unpack(record.text);
                slotAt(resolution, sample.at) == slot) {
                samples.push_back(std::move(sample));
            }
            ++slot;
        }
    }
    co_return samples;
}

Task<Sample> closeDay(Workspace& workspace, Sample last, const Sample& later) {
    const Subject everyone;
    const std::vector<LedgerRow> rows = co_await readLedger(workspace, last.day, everyone);
    last.today = totalOf(everyone, rows);
    for (Sample::Line& model : last.models) {
        model.today = totalOfModel(rows, model.name);
    }
    for (const Sample::Line& line : later.users) {
        if (std::ranges::count(last.users, line.name, &Sample::Line::name) == 0) {
            last.users.push_back({line.name});
        }
    }
    for (Sample::Line& line : last.users) {
        const Subject user{Subject::Kind::User, line.name};
        line.today = totalOf(user, co_await readLedger(workspace, last.day, user));
    }
    last.listsAllUsers = last.usersAddUp();
    co_return last;
}

} // namespace headgate
