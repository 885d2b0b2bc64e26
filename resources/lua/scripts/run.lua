#!lua
-- One atomic run of whatever a gateway thread has pending: first its sum, and then the steps that go one by one.
-- Most runs have only a sum, and load no more than that needs.
local clock = require("clock")
local journal = require("journal")
local limits = require("limits")
local sum = require("sum")
local workspace = require("workspace")

local META, _, SUBJECTS, WRITERS, CALLS, HOLDS = unpack(KEYS, 1, 6)

local function work_out_sum(run, lists)
    if run.sum.stamp ~= workspace.stamp and run.sum.rows ~= "" then
        error({Status.SumDeclined})
    end
    local has_run, writes, rooms = pcall(sum.work_out, run.sum, lists, SUBJECTS, HOLDS)
    if not has_run or not writes then
        error({Status.SumDeclined, {has_run and rooms or not has_run and sum.last_record or nil}})
    end
    if run.sum.calls > 0 then
        journal.add(run.sum.journal, run.sum.calls)
    end
    return writes, rooms
end

return workspace.serve(function()
    local writer, run = workspace.envelope.writer, Run.decode(ARGV[2])
    local is_in_order = workspace.last_run == run.sequence - 1
    if not is_in_order then
        require("writers").check_sequence(writer, run)
    end
    local lists = limits.decode(workspace.envelope.lists)
    local writes, rooms = work_out_sum(run, lists)
    local has_steps = run.steps[1] or run.tickets[1] or run.report ~= "" or run.sum.stored[1] or not is_in_order
    local results = has_steps and require("steps").take_all(writer, run, lists, writes)

    sum.write(run.sum, writes, SUBJECTS, HOLDS)
    local last_call, sequence = journal.write(CALLS), workspace.integer(run.sequence)
    if last_call then
        redis.call("HSET", META, "ran:" .. writer, sequence, "calls", last_call)
    else
        redis.call("HSET", META, "ran:" .. writer, sequence)
    end
    redis.call("HSET", WRITERS, writer,
        WriterLease.write({ends_at = clock.now + Schema.LeaseLength, sequence = run.sequence}))
    if has_steps then
        require("records").flush()
        require("store").flush()
    end
    return Status.Done, RunResult.row({rooms = rooms, steps = results})
end)
