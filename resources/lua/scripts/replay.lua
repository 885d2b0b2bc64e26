#!lua
-- Plays a stretch of recorded calls, each at its own time, in a Redis that serves nobody else. A call that must
-- wait stands in a queue for its bottleneck, in order of priority and arrival.
local agenda = require("agenda")
local clock = require("clock")
local records = require("records")
local rehearsal = require("rehearsal")
local store = require("store")
local workspace = require("workspace")

local gains_from_release = require("queue").gains_from_release
local stretch = ReplayStretch.decode(ARGV[2])
local requests, counts_endings = stretch.requests, stretch.counts_endings
-- An event is {time, false, queue} for a queue to ask again, or for the end of a call {time, records, offers, where
-- its own offer begins, time of admission, day}.
local events, fates = {}, {}
local queues, has_queues = {}, false

local function note_fate(call, offer, decided_at, party, position, amount)
    local plan_number = call.plan_number
    fates[call.number] = FateRow.pack(plan_number, offer, decided_at, party, position, amount)
end

local function refuse(call, at)
    call.is_waiting = false
    note_fate(call, call.nearest, at, call.party, call.limit.position, call.limit.amount)
end

local function queue_for(state)
    local subject, id = state.subject, state.limit.name
    queues[subject], has_queues = queues[subject] or {}, true
    queues[subject][id] = queues[subject][id] or {lines = {{}, {}, {}}, heads = {1, 1, 1}}
    return queues[subject][id]
end

local function first_in(queue)
    for priority = 1, #queue.heads do
        local call = queue.lines[priority][queue.heads[priority]]
        if call then
            return call, priority
        end
    end
end

local function ask_again_when_due(queue, call)
    local wait = rehearsal.until_worth_asking(requests[call.request])
    local due_at = wait and clock.now + (wait > 1 and wait or 1)
    if due_at and (not queue.due_at or due_at < queue.due_at) then
        queue.due_at = due_at
        agenda.add(events, {due_at, false, queue})
    end
end

local function join(queue, call)
    local line = queue.lines[requests[call.request].priority + 1]
    line[#line + 1], call.is_waiting = call, true
    ask_again_when_due(queue, call)
end

-- Returns the queue that the call is to wait in, if it is.
local function try(call)
    local now = clock.now
    local choice, found = rehearsal.admit(requests[call.request], call.user, call.offers)
    if found then
        if counts_endings then
            rehearsal.hold(found)
            agenda.add(events, {now + call.lasts, found, call.offers, choice.offer_at or 0, now, clock.day})
        end
        call.is_waiting = false
        note_fate(call, choice.number, now, 0, 0, 0)
        return nil
    end
    local worst, first = choice.worst, choice.first
    local waits_only_for_holds = worst.wait == 0 and first.limit.unit ~= Unit.Concurrent
    call.nearest, call.party, call.limit = choice.number, worst.party, worst.limit
    call.deadline = call.arrives_at + (waits_only_for_holds and call.patience_for_holds or call.patience)
    if worst.verdict == Verdict.TooLarge or now + worst.wait >= call.deadline then
        refuse(call, now)
    else
        return queue_for(first)
    end
end

local function serve(queue)
    for call, priority in first_in, queue do
        local next_queue
        if call.deadline < clock.now then
            refuse(call, call.deadline)
        else
            next_queue = try(call)
        end
        if next_queue == queue then
            return ask_again_when_due(queue, call)
        end
        queue.heads[priority] = queue.heads[priority] + 1
        if next_queue then
            join(next_queue, call)
        end
    end
end

local function serve_freed(found)
    for index = 1, #found do
        local waiting = queues[found[index].name]
        if waiting then
            local freed = {}
            for bucket_id, queue in pairs(waiting) do
                freed[#freed + 1] = gains_from_release(bucket_id) and queue or nil
            end
            for _, queue in ipairs(freed) do
                serve(queue)
            end
        end
    end
end

local function pass_time_until(time)
    while events[1] and events[1][1] <= time do
        local event = agenda.take_first(events)
        local due_at, found = event[1], event[2]
        clock.now = due_at > clock.now and due_at or clock.now
        if found then
            rehearsal.settle(found, event[3], event[4], event[5], event[6])
            if has_queues then
                serve_freed(found)
            end
        elseif event[3].due_at == due_at then
            event[3].due_at = nil
            serve(event[3])
        end
    end
    clock.now = time > clock.now and time or clock.now
end

-- Routes can depend on how much of a budget is used, so a call has a plan for each case.
local function choose_plan(call)
    local used = rehearsal.budget_used(requests[call.request], call.user)
    for index, row in ipairs(call.later_plans) do
        local plan = ReplayPlan.from(row)
        if used > plan.budget_used_over then
            call.request, call.offers, call.plan_number = plan.request, plan.offers, index + 1
        end
    end
end

-- Returns whether the call waits.
local function arrive(call)
    call.plan_number = 1
    if call.later_plans then
        choose_plan(call)
    end
    if not requests[call.request].offers[1] then
        note_fate(call, 0, 0, 0, 0, 0)
        return false
    end
    local queue = try(call)
    if queue then
        fates[call.number] = false
        join(queue, call)
    end
    return queue
end

-- Only a call that waits keeps its table. The fields are all named here, since a table that grows is built twice.
local function new_call()
    return {
        budget_used_over = 0, request = 0, offers = "", user = "", arrives_at = 0, patience = 0, patience_for_holds = 0,
        lasts = 0, later_plans = false, number = 0, plan_number = 0, nearest = 0, party = 0, limit = 0, deadline = 0,
        is_waiting = false,
    }
end

-- Returns whether any call is left waiting. Such calls are sent again with the next stretch.
local function play_all()
    local call, waited, at, number, read = new_call(), {}, 0, 0, ReplayCall.next
    while at >= 0 do
        at, number = read(stretch.calls, at, call), number + 1
        call.number = number
        pass_time_until(call.arrives_at)
        if arrive(call) then
            waited[#waited + 1], call = call, new_call()
        end
    end
    pass_time_until(stretch.ends_at - 1)
    local any_waits = false
    for _, each in ipairs(waited) do
        if each.is_waiting and each.deadline < stretch.ends_at then
            refuse(each, each.deadline)
        elseif each.is_waiting then
            note_fate(each, 0, 0, 0, 0, 0)
            any_waits = true
        end
    end
    return any_waits
end

-- The calls in flight go from one stretch to the next, with names in the place of their records.
local function with_records_as(event, convert)
    local converted = {}
    for index, each in ipairs(event[2]) do
        converted[index] = convert(each)
    end
    event[2] = converted
    return event
end

local function name_of(record)
    return record.name
end

return workspace.serve(function()
    -- This Redis is ours alone, and its heap is mostly users' records, which are not worth marking often.
    collectgarbage("setpause", 400)
    local saved, in_flight = store.hash("replay", cmsgpack.unpack, cmsgpack.pack), {}
    records.trust_all = true
    records.open(workspace.envelope.openings)
    for _, event in ipairs(saved:get("in_flight") or in_flight) do
        agenda.add(events, with_records_as(event, rehearsal.record))
    end
    if play_all() or not stretch.is_last then
        for _, event in ipairs(events) do
            in_flight[#in_flight + 1] = event[2] and with_records_as(event, name_of) or nil
        end
        saved:put("in_flight", in_flight)
        records.flush()
        store.flush()
    end
    return Status.Done, table.concat(fates)
end)
