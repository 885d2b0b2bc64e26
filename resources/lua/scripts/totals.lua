#!lua flags=no-writes
-- Reads the totals of subjects' records, and in the same instant how many calls the journal has.
local periods = require("periods")
local records = require("records")
local workspace = require("workspace")

return workspace.serve(function()
    local names, totals = cmsgpack.unpack(ARGV[2]), {}
    records.prefetch(names)
    for index, name in ipairs(names) do
        records.mend(name)
        totals[index] = periods.totals(records.get(name))
    end
    return Status.Done, TotalsResult.row({calls = workspace.calls, totals = totals})
end)
