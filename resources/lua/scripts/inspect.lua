#!lua flags=no-writes
-- Reads subjects' buckets through the same code that decides on calls. Holds that have lapsed are booked as in any
-- run, but nothing is saved.
local audit = require("audit")
local buckets = require("buckets")
local holds = require("holds")
local integrity = require("integrity")
local journal = require("journal")
local lease = require("lease")
local limits = require("limits")
local receipts = require("receipts")
local records = require("records")
local states = require("states")
local store = require("store")
local workspace = require("workspace")
local writers = require("writers")

local write_subject, write_bucket = SubjectRow.write, BucketRow.write
-- The same tables serve for every subject and bucket.
local state, reading, found, parts, count = nil, SubjectRow.blank(), BucketRow.blank(), {}, 0

local function read_bucket()
    local limit, bucket = state.limit, state.bucket
    local paused_for = limit.paused_for and math.max(limit.paused_for, 0) or 0
    local until_full = states.wait(state, state.used)
    found.amount, found.capacity, found.granted = limit.amount, state.capacity, state.capacity - limit.capacity
    found.used, found.held = paused_for > 0 and state.capacity or state.used, state.held
    found.until_full, found.paused_for = until_full > paused_for and until_full or paused_for, paused_for
    found.would_refuse = bucket.would_refuse or 0
    found.is_ahead_of_pace = limit.paces and states.lead_on_pace(state) > 0
    found.waiting, found.waiting_since = 0, 0
    if state.owner.tickets ~= "" then
        local waiting, since = require("queue").depth(state)
        found.waiting, found.waiting_since = waiting, since or 0
    end
    return write_bucket(found)
end

-- Adds a SubjectRow to `parts`, and then a BucketRow for each limit.
local function read_subject(subject, list)
    local record, first, budget_used = records.get(subject), count + 1, 0
    for index = 1, #list do
        state = states.open(subject, list[index], state)
        parts[first + index] = read_bucket()
        local spent = buckets.share_spent(state.limit, state.used, state.capacity)
        budget_used = spent > budget_used and spent or budget_used
    end
    reading.given_plan, reading.in_flight, reading.held = record.given_plan, record.held_calls, record.held_usd
    reading.budget_used, reading.buckets = math.ceil(budget_used * 1e6), #list
    parts[first], count = write_subject(reading), first + #list
end

local function read_writers()
    local living, rows = writers.reap(), {}
    for index, report in ipairs(living[1] and redis.call("HMGET", store.key("reports"), unpack(living)) or living) do
        rows[#rows + 1] = report and {name = living[index], report = report, silent_for = lease.silence(living[index])}
            or nil
    end
    return rows
end

return workspace.serve(function()
    local order, lists = InspectOrder.decode(ARGV[2]), limits.decode(workspace.envelope.lists)
    integrity.check_subjects()
    records.prefetch(order.subjects)
    records.open(workspace.envelope.openings)
    local result = {writers = read_writers(), adaptations = {}}
    receipts.expire(holds.MOST_PER_RUN)

    local adapted = {}
    for index, model in ipairs(order.models) do
        local subject, adaptive = order.subjects[model.position], require("adaptive")
        records.mend(subject)
        local list, scale = adaptive.limits(subject, lists[order.lists[model.position]], model.least_scale / 1e6,
            model.most_scale / 1e6)
        adapted[model.position], result.adaptations[index] = list, adaptive.reasons(subject, scale)
    end
    for index, subject in ipairs(order.subjects) do
        local list = adapted[index] or lists[order.lists[index]]
        records.mend_all(subject, list) -- One damaged record must not hide the others; `doctor` names it.
        read_subject(subject, list)
    end
    states.require_opened()
    result.readings, result.lapsed = table.concat(parts), table.concat(journal.unsaved())
    local lost_at, lost = audit.last_loss()
    result.loss = lost_at and {at = lost_at, what = lost}
    return Status.Done, InspectResult.row(result)
end)
