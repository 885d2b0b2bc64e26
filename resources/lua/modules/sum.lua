-- The usual way of a run. The gateway has summed its calls by record: what those that ended used and give back, and
-- what the new ones hold. Each record is read, checked against its sum and written once. If a sum does not fit, or
-- anything about it needs a closer look, nothing is written and the gateway sends the calls one by one.
local clock = require("clock")
local journal = require("journal")
local workspace = require("workspace")

local sum = {}

local META, _, SUBJECTS, WRITERS, CALLS, HOLDS = unpack(KEYS, 1, 6)
local FIRST_PART = 3 -- Among the arguments.
local RECORDS, ROWS, BEGUN = ARGV[FIRST_PART + SumPart.Records], ARGV[FIRST_PART + SumPart.Rows],
    ARGV[FIRST_PART + SumPart.Begun]
local ENDED, JOURNAL = ARGV[FIRST_PART + SumPart.Ended], ARGV[FIRST_PART + SumPart.Journal]

local function holds_are_open()
    local found = redis.call("HMGET", HOLDS, cmsgpack.unpack(ENDED))
    for index = 1, #found do
        if not found[index] then
            return false
        end
    end
    return true
end

-- Returns the names and bytes of the records to write, and RunResult's rooms. Ends the script if it declines the sum,
-- with the name of the record that stands in the way if there is one.
function sum.work_out(stamp, calls)
    if RECORDS == "" then
        return {}, ""
    elseif stamp ~= workspace.stamp or ENDED ~= "" and not holds_are_open() then
        error({Status.SumDeclined})
    end
    local names, sum_rows = {cmsgpack.unpack(RECORDS)}, require("sum_rows")
    local has_run, writes, rooms = pcall(sum_rows.apply, ROWS, names, redis.call("HMGET", SUBJECTS, unpack(names)))
    if not has_run or not writes then
        error({Status.SumDeclined, {names[sum_rows.position()]}})
    end
    if calls > 0 then
        journal.add(JOURNAL, calls)
    end
    return writes, rooms
end

-- Writes the sum and the journal, and takes note of the run.
function sum.write(writes, sequence)
    if writes[1] then
        redis.call("HSET", SUBJECTS, unpack(writes))
    end
    if BEGUN ~= "" then
        local begun = {cmsgpack.unpack(BEGUN)}
        local now = cmsgpack.pack(clock.now) -- A HoldRecord ends with its time, which only Redis knows.
        for index = 2, #begun, 2 do
            begun[index] = begun[index] .. now
        end
        redis.call("HSET", HOLDS, unpack(begun))
    end
    if ENDED ~= "" then
        redis.call("HDEL", HOLDS, cmsgpack.unpack(ENDED))
    end
    local writer, last_call = workspace.envelope.writer, journal.write(CALLS)
    if last_call then
        redis.call("HSET", META, "ran:" .. writer, workspace.integer(sequence), "calls", last_call)
    else
        redis.call("HSET", META, "ran:" .. writer, workspace.integer(sequence))
    end
    local ends_at, is_emptied = clock.now + Schema.LeaseLength, 0
    redis.call("HSET", WRITERS, writer, WriterLease.pack(ends_at, sequence, is_emptied))
end

return sum
