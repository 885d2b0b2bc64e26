#!lua flags=no-writes
-- Decides on a call as a gateway's run would, and saves nothing.
local admit = require("admit")
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local workspace = require("workspace")
local writers = require("writers")

local given_time, frame, lists, step = cmsgpack.unpack(ARGV[1])

clock.start(given_time)
local status = workspace.open_in(frame)
if status ~= codes.DONE then
    return workspace.reply(status)
end
writers.roll_call()
return workspace.reply(codes.DONE, admit("trial", buckets.read_limits(lists), step[2]))
