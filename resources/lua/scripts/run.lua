#!lua
-- One atomic run of whatever a gateway thread has pending: first its sum, and then the steps that go one by one.
local limits = require("limits")
local records = require("records")
local steps = require("steps")
local store = require("store")
local sum = require("sum")
local workspace = require("workspace")

return workspace.serve(function()
    local writer, run = workspace.envelope.writer, Run.decode(ARGV[2])
    if workspace.last_run ~= run.sequence - 1 then
        require("writers").check_sequence(writer, run)
    end
    local writes, rooms = sum.work_out(run.sum_stamp, run.summed_calls)
    local results = steps.take_all(writer, run, limits.decode(workspace.envelope.lists), writes)

    sum.write(writes, run.sequence)
    records.flush()
    store.flush()
    return Status.Done, RunResult.row({rooms = rooms, steps = results})
end)
