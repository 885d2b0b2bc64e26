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
local subjects = require("subjects")
local workspace = require("workspace")
local writers = require("writers")

local open, wait, share_spent = buckets.open, buckets.wait, buckets.share_spent
-- `parts` has a SubjectRow for each subject, and after it a BucketRow for each of its limits.
local parts, count, all_details = {}, 0, {}
-- The same tables serve for every subject and bucket, since making them would take longer than all the rest.
local scratch, state = SubjectRecord.blank(), nil

-- Returns the number of these BucketDetails.
local function add_details(details)
    all_details[#all_details + 1] = details
    return #all_details
end

local function add_subject(record, list, spent)
    local given_plan, in_flight, held = record.given_plan, record.held_calls, record.held_usd
    local budget_used, buckets_after = math.ceil(spent * 1e6), #list
    parts[count + 1] = SubjectRow.pack(given_plan, in_flight, held, budget_used, buckets_after)
    count = count + 1 + buckets_after
end

local function read_bucket_closely(subject, limit)
    state = states.open(subject, limit, state)
    local paused_for, waiting, since = math.max(limit.paused_for or 0, 0), 0, false
    if state.owner.tickets ~= "" then
        waiting, since = require("queue").depth(state)
    end
    local used, held = paused_for > 0 and state.capacity or state.used, state.held
    local until_full = math.max(states.wait(state, state.used), paused_for)
    local details = add_details({
        amount = limit.amount, capacity = state.capacity, granted = state.capacity - limit.capacity,
        paused_for = paused_for, would_refuse = state.bucket.would_refuse, waiting = waiting, waiting_since = since,
        is_ahead_of_pace = limit.paces and states.lead_on_pace(state) > 0,
    })
    return BucketRow.pack(used, held, until_full, details), share_spent(limit, state.used, state.capacity)
end

local function read_closely(subject, list)
    records.mend_all(subject, list) -- One damaged record must not hide the others; `doctor` names it.
    local most_spent = 0
    for index, limit in ipairs(list) do
        local row, spent = read_bucket_closely(subject, limit)
        parts[count + 1 + index], most_spent = row, math.max(most_spent, spent)
    end
    add_subject(records.get(subject), list, most_spent)
end

-- Reads a subject of which there is nothing to tell but how much is used and held. Returns false for any other, and
-- raises an error for a damaged record.
local function read_plainly(bytes, list)
    local record, most_spent = subjects.decode(bytes, scratch), 0
    if record.tickets ~= "" then
        return false
    end
    buckets.decode(record)
    local basis = record.basis
    for index = 1, #list do
        local limit = list[index]
        local details = limit.plain_details
        if not details then
            if limit.model ~= "" or limit.paces then
                return false
            end
            details = add_details({amount = limit.amount, capacity = limit.capacity})
            limit.plain_details = details
        end
        if basis < limit.basis and limit.first_day and not buckets.has_basis(basis, limit) then
            return false
        end
        local bucket, used, held, capacity = open(record, limit)
        if capacity ~= limit.capacity or bucket ~= limit and bucket.would_refuse > 0 then
            return false
        end
        local until_full = wait(bucket, limit, used, capacity)
        parts[count + 1 + index] = BucketRow.pack(used, held, until_full, details)
        if limit.is_overall_budget then
            local spent = share_spent(limit, used, capacity)
            most_spent = spent > most_spent and spent or most_spent
        end
    end
    add_subject(record, list, most_spent)
    return true
end

local function read_subject(subject, bytes, list)
    local is_whole, is_read = false, false
    if not records.is_loaded(subject) then -- Or else this run may have changed it.
        is_whole, is_read = pcall(read_plainly, bytes, list)
    end
    if not (is_whole and is_read) then
        records.adopt({subject, bytes})
        read_closely(subject, list)
    end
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
    records.open(workspace.envelope.openings)
    local result = {writers = read_writers(), details = all_details, adaptations = {}}
    receipts.expire(holds.MOST_PER_RUN)

    local adapted = {}
    for index, model in ipairs(order.models) do
        local subject, adaptive = order.subjects[model.position], require("adaptive")
        records.mend(subject)
        local list, scale = adaptive.limits(subject, lists[order.lists[model.position]], model.least_scale / 1e6,
            model.most_scale / 1e6)
        adapted[model.position], result.adaptations[index] = list, adaptive.reasons(subject, scale)
    end
    local names = order.subjects
    local stored = names[1] and redis.call("HMGET", store.key("subjects"), unpack(names))
    for index = 1, #names do
        read_subject(names[index], stored[index], adapted[index] or lists[order.lists[index]])
    end
    states.require_opened()
    result.readings, result.lapsed = table.concat(parts), table.concat(journal.unsaved())
    local lost_at, lost = audit.last_loss()
    result.loss = lost_at and {at = lost_at, what = lost}
    return Status.Done, InspectResult.row(result)
end)
