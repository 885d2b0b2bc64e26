#!lua flags=no-writes
-- Decides on a call as a gateway's run would, and saves nothing.
local admit = require("admit")
local integrity = require("integrity")
local limits = require("limits")
local workspace = require("workspace")
local writers = require("writers")

return workspace.serve(function()
    local request = AdmitStep.decode(ARGV[2])
    integrity.check_subjects()
    require("records").open(request.openings)
    writers.reap()
    return Status.Done, VerdictRow.row(admit.serve("trial", request, limits.decode(workspace.envelope.lists)))
end)
