#!lua flags=no-writes
-- Reads rows of the ledger, and in the same instant how many of the journal's calls they include.
local clock = require("clock")
local ledger = require("ledger")
local workspace = require("workspace")

local given_time, wanted = cmsgpack.unpack(ARGV[1])

clock.start(given_time)
local status, rows = workspace.open(), {}
for index, place in ipairs(wanted) do
    rows[index] = ledger.rows(unpack(place))
end
return workspace.reply(status, {workspace.calls, rows})
