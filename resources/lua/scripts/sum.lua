#!lua
-- The run of a gateway thread that has nothing pending but a sum, as is usual.
local sum = require("sum")
local workspace = require("workspace")

return workspace.serve(function()
    local _, sequence, sum_stamp, summed_calls = Run.spread(ARGV[2], 0)
    if workspace.last_run ~= sequence - 1 then
        return Status.SumDeclined
    end
    local writes, rooms = sum.work_out(sum_stamp, summed_calls)
    sum.write(writes, sequence)
    return Status.Done, RunResult.row({rooms = rooms})
end)
