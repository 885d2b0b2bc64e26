#!lua flags=no-writes
-- Reads subjects' buckets and today's totals through the same code that decides on calls. The holds of
-- dead writers are freed as in any run, but nothing is saved.
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local ledger = require("ledger")
local subjects = require("subjects")
local workspace = require("workspace")
local writers = require("writers")

local given_time, frame, lists, scopes = cmsgpack.unpack(ARGV[1])

local function read_subject(subject, limits)
    local readings = {}
    for index, limit in ipairs(limits) do
        local state = buckets.open(subject, limit)
        readings[index] = {
            limit.amount, limit.capacity, state.used, state.held,
            buckets.wait(state, state.used), state.bucket[codes.WOULD_REFUSE],
        }
    end
    return {
        subjects.given_plan(subject), subjects.held(subject, {unit = codes.CONCURRENT}),
        subjects.held(subject, {unit = codes.USD}), ledger.today(subject), readings,
    }
end

clock.start(given_time)
local status = workspace.open_in(frame)
if status ~= codes.DONE then
    return workspace.reply(status)
end

buckets.read_limits(lists)
local living, readings = writers.roll_call(), {}
for index = 1, #scopes, 2 do
    readings[#readings + 1] = read_subject(scopes[index], lists[scopes[index + 1]])
end
return workspace.reply(codes.DONE, {living, readings})
