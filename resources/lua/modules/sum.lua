-- The usual way of a run. The gateway has summed its calls by record: what those that ended used and give back, and
-- what the new ones hold. Each record is read, checked against its sum and written once. If a sum does not fit, or
-- anything about it needs a closer look, nothing is written and the gateway sends the calls one by one.
local clock = require("clock")
local journal = require("journal")
local workspace = require("workspace")

local sum = {}

local META, _, SUBJECTS, WRITERS, CALLS, HOLDS = unpack(KEYS, 1, 6)
local PARTS = 3 -- Where they begin among the arguments.
local RECORDS, BEGUN = ARGV[PARTS + SumPart.Records], ARGV[PARTS + SumPart.Begun]
local ended = {cmsgpack.unpack(ARGV[PARTS + SumPart.Ended])}

local function holds_are_open()
    local found = redis.call("HMGET", HOLDS, unpack(ended))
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
    elseif stamp ~= workspace.stamp or ended[1] and not holds_are_open() then
        error({Status.SumDeclined})
    end
    local names, sum_rows = {cmsgpack.unpack(RECORDS)}, require("sum_rows")
    local has_run, writes, rooms = pcall(sum_rows.apply, names, redis.call("HMGET", SUBJECTS, unpack(names)),
        ARGV[PARTS + SumPart.Rows], ARGV[PARTS + SumPart.Endings])
    if not has_run or not writes then
        error({Status.SumDeclined, {names[sum_rows.position()]}})
    end
    if calls > 0 then
        journal.add(ARGV[PARTS + SumPart.Journal], calls)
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
    if ended[1] then
        redis.call("HDEL", HOLDS, unpack(ended))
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
