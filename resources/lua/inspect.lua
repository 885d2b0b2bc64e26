#!lua flags=no-writes
-- Reads subjects' buckets and today's totals through the same code that decides on calls. Holds that have
-- lapsed are booked as in any run, but nothing is saved.
local adaptive = require("adaptive")
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local journal = require("journal")
local ledger = require("ledger")
local queue = require("queue")
local receipts = require("receipts")
local subjects = require("subjects")
local workspace = require("workspace")
local writers = require("writers")

local given_time, frame, lists, wanted = cmsgpack.unpack(ARGV[1])

local CALLS_HELD, USD_HELD = subjects.measure(codes.CONCURRENT), subjects.measure(codes.USD)
local NONE = {}

local function read_bucket(state)
    local limit = state.limit
    local paused_for = limit.paused_for and math.max(limit.paused_for, 0) or 0
    local until_full = buckets.wait(state, state.used)
    local waiting, waiting_since = queue.depth(state)
    return {
        limit.amount, state.capacity, paused_for > 0 and state.capacity or state.used, state.held,
        until_full > paused_for and until_full or paused_for, state.bucket[codes.WOULD_REFUSE],
        state.capacity - limit.capacity, waiting, waiting_since, paused_for,
        limit.paces and buckets.lead_on_pace(state) > 0,
    }
end

local state -- One table serves for every bucket.

-- Only a model has a range of scales.
local function read_subject(subject, list, least_scale, most_scale)
    local limits, adaptation = lists[list], NONE
    if least_scale then
        local scale
        limits, scale = adaptive.limits(subject, limits, least_scale / 1e6, most_scale / 1e6)
        adaptation = {math.floor(scale * 1e6), unpack(adaptive.reasons(subject))}
    end
    local record, readings, budget_used = subjects.records[subject], {}, 0
    for index = 1, #limits do
        state = buckets.open(subject, limits[index], state)
        readings[index] = read_bucket(state)
        local spent = buckets.share_spent(state)
        budget_used = spent > budget_used and spent or budget_used
    end
    return {
        subjects.given_plan(subject), subjects.held(record, CALLS_HELD), subjects.held(record, USD_HELD),
        ledger.today(subject), readings, adaptation, math.ceil(budget_used * 1e6),
    }
end

clock.start(given_time)
local status = workspace.open_in(frame)
if status ~= codes.DONE then
    return workspace.reply(status)
end

buckets.read_limits(lists)
local living, readings = writers.roll_call(), {}
receipts.expire(holds.MOST_PER_RUN)
for index, row in ipairs(wanted) do
    readings[index] = read_subject(unpack(row))
end
return workspace.reply(codes.DONE, {living, journal.unsaved(), readings, {workspace.last_loss()}})
