#include "core/ledger/history.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

/// A Sample::Line, with its fill in steps.
struct SampleLineRecord {
    std::string name;
    std::int64_t requests = 0;
    TokenCount input = 0;
    TokenCount output = 0;
    Money spent;
    std::optional<std::int64_t> fill;
    std::optional<std::int64_t> allowed;
};
BOOST_DESCRIBE_STRUCT(SampleLineRecord, (), (name, requests, input, output, spent, fill, allowed))

struct SampleRecord {
    Instant at;
    std::string day;
    std::int64_t requests = 0;
    std::int64_t refused = 0;
    std::int64_t failed = 0;
    TokenCount input = 0;
    TokenCount output = 0;
    Money spent;
    std::optional<std::int64_t> fill;
    bool listsAllUsers = false;
    std::vector<SampleLineRecord> models;
    std::vector<SampleLineRecord> users;
    std::vector<SampleLineRecord> groups;
    std::int64_t waiting = 0;
    Duration longestWait{};
};
BOOST_DESCRIBE_STRUCT(SampleRecord, (),
                      (at, day, requests, refused, failed, input, output, spent, fill, listsAllUsers, models,
                       users, groups, waiting, longestWait))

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

std::optional<double> unpackedFill(std::optional<std::int64_t> steps) {
    return steps ? std::optional(static_cast<double>(*steps) / fillSteps) : std::nullopt;
}

std::vector<SampleLineRecord> recordsOf(const std::vector<Sample::Line>& lines) {
    std::vector<SampleLineRecord> records;
    for (const auto& [name, today, fill, allowed] : lines) {
        records.emplace_back(name, today.requests, today.input, today.output, today.spent, packedFill(fill),
                             allowed);
    }
    return records;
}

std::vector<Sample::Line> linesOf(const std::vector<SampleLineRecord>& records) {
    std::vector<Sample::Line> lines;
    lines.reserve(records.size());
    for (const auto& [name, requests, input, output, spent, fill, allowed] : records) {
        lines.emplace_back(name,
                           Totals{.requests = requests, .input = input, .output = output, .spent = spent},
                           unpackedFill(fill), allowed);
    }
    return lines;
}

SampleRecord recordOf(const Sample& sample) {
    const Totals& today = sample.today;
    return {sample.at,
            sample.day,
            today.requests,
            today.refused,
            today.failed,
            today.input,
            today.output,
            today.spent,
            packedFill(sample.fill),
            sample.listsAllUsers,
            recordsOf(sample.models),
            recordsOf(sample.users),
            recordsOf(sample.groups),
            sample.waiting,
            sample.longestWait};
}

Sample sampleIn(const SampleRecord& record) {
    return {.at = record.at,
            .day = record.day,
            .today = {.requests = record.requests,
                      .refused = record.refused,
                      .failed = record.failed,
                      .input = record.input,
                      .output = record.output,
                      .spent = record.spent},
            .fill = unpackedFill(record.fill),
            .models = linesOf(record.models),
            .users = linesOf(record.users),
            .listsAllUsers = record.listsAllUsers,
            .groups = linesOf(record.groups),
            .waiting = record.waiting,
            .longestWait = record.longestWait};
}

void addSlots(Command& command, const Sample& sample, Instant previous, Duration age) {
    const std::string record = pack(recordOf(sample));
    for (const Resolution& resolution : resolutions) {
        const std::int64_t slot = slotAt(resolution, sample.at);
        if (slot != slotAt(resolution, previous) && age < resolution.reach()) {
            command.words.push_back(fieldOf(resolution, slot));
            command.words.push_back(record);
        }
    }
}

} // namespace

Task<> storeSample(Workspace& workspace, const Sample& sample, Instant previous) {
    Command command("HSET", workspace.key("history"));
    addSlots(command, sample, previous, 0s);
    if (command.words.size() > 2) {
        co_await workspace.redis().call(std::move(command));
    }
}

Task<> storeSamples(Workspace& workspace, std::span<const Sample> samples) {
    Command command("HSET", workspace.key("history"));
    for (Instant previous; const Sample& sample : samples) {
        addSlots(command, sample, std::exchange(previous, sample.at), samples.back().at - sample.at);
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
            if (Sample sample = record.isNil() ? Sample() : sampleIn(unpack<SampleRecord>(record.text));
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
    for (Sample::Line& line : last.groups) {
        const Subject group = Subject::fromKey(line.name);
        line.today = totalOf(group, co_await readLedger(workspace, last.day, group));
    }
    for (const Sample::Line& line : later.users) {
        if (std::ranges::count(last.users, line.name, &Sample::Line::name) == 0) {
            last.users.push_back({line.name});
        }
    }
    for (Sample::Line& line : last.users) {
        const Subject user = Subject::ofUser(line.name);
        line.today = totalOf(user, co_await readLedger(workspace, last.day, user));
    }
    last.listsAllUsers = last.usersAddUp();
    co_return last;
}

} // namespace headgate
