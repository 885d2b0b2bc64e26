#!lua
-- Plays a stretch of recorded calls, each at its own time, in a Redis that serves nobody else. A call that must
-- wait stands in a queue for its bottleneck, in order of priority and arrival.
local admit = require("admit")
local agenda = require("agenda")
local clock = require("clock")
local holds = require("holds")
local limits = require("limits")
local records = require("records")
local states = require("states")
local store = require("store")
local workspace = require("workspace")

local gains_from_release = require("queue").gains_from_release
local lists = limits.decode(workspace.envelope.lists)
-- An event is the end of a call, with its hold and its bill, or the time for a queue to ask again.
local events
local queues, has_queues = {}, false
local stretch = ReplayStretch.decode(ARGV[2])
local requests = setmetatable({}, {
    __index = function(known, number)
        known[number] = AdmitStep.decode(stretch.requests[number])
        return known[number]
    end,
})

local function queue_for(bottleneck)
    local subject, id = bottleneck.subject_key, bottleneck.bucket_id
    queues[subject], has_queues = queues[subject] or {}, true
    queues[subject][id] = queues[subject][id] or {subject = subject, id = id, lines = {}, heads = {1, 1, 1}}
    return queues[subject][id]
end

local function first_in(queue)
    for priority = 1, #queue.heads do
        local call = queue.lines[priority] and queue.lines[priority][queue.heads[priority]]
        if call then
            return call, priority
        end
    end
end

local function ask_again_when_due(queue, verdict)
    for _, bottleneck in ipairs(verdict.bottlenecks) do
        local due_at = bottleneck.worth_asking_in and clock.now + math.max(bottleneck.worth_asking_in, 1)
        if due_at and (not queue.due_at or due_at < queue.due_at) then
            queue.due_at = due_at
            agenda.add(events, {due_at, false, queue.subject, queue.id})
        end
    end
end

local function join(queue, call)
    local priority = requests[call.plan.request].priority + 1
    queue.lines[priority] = queue.lines[priority] or {}
    table.insert(queue.lines[priority], call)
    ask_again_when_due(queue, call.verdict)
end

local function refuse(call, at)
    call.decided_at, call.offer, call.obstacle = at, call.verdict.offer, call.verdict.obstacle
end

-- Returns the queue that the call is to wait in, if it is.
local function try(call)
    local request, at, read = requests[call.plan.request], 0, ReplayOffer.next
    request.subjects[1] = call.plan.user
    for index = 1, #request.offers do
        at = read(call.plan.offers, at, request.offers[index])
    end
    local offer, verdict = admit.choose(request, lists)
    if offer then
        local bill = {input = offer.billed_input, output = offer.output, cached = offer.cached, usd = offer.usd}
        agenda.add(events, {clock.now + call.lasts, admit.take(request, offer), bill})
        call.decided_at, call.offer = clock.now, offer.number
        return nil
    end
    local wait = verdict.obstacle.wait
    local waits_only_for_holds = wait == 0 and string.byte(verdict.bottlenecks[1].bucket_id) ~= string.byte("c")
    call.verdict = verdict
    call.deadline = call.arrives_at + (waits_only_for_holds and call.patience_for_holds or call.patience)
    if verdict.kind == Verdict.TooLarge or clock.now + wait >= call.deadline then
        refuse(call, clock.now)
    else
        return queue_for(verdict.bottlenecks[1])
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
            return ask_again_when_due(queue, call.verdict)
        end
        queue.heads[priority] = queue.heads[priority] + 1
        if next_queue then
            join(next_queue, call)
        end
    end
end

local function finish(hold, bill)
    hold.stamp = workspace.stamp
    holds.charge(hold, bill, true)
    for index = 1, has_queues and #hold.records or 0 do
        local waiting = queues[hold.records[index]]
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
    while true do
        local event = agenda.take_until(events, time)
        if not event then
            break
        end
        clock.now = event[1] > clock.now and event[1] or clock.now
        local queue = not event[2] and queues[event[3]] and queues[event[3]][event[4]]
        if event[2] then
            finish(event[2], event[3])
        elseif queue and queue.due_at == event[1] then
            queue.due_at = nil
            serve(queue)
        end
    end
    clock.now = time > clock.now and time or clock.now
end

-- Routes can depend on how much of a budget is used, so a call has a plan for each case.
local function choose_plan(call)
    local request, used = requests[call.request], 0
    request.subjects[1] = call.user
    for index, subject in ipairs(request.subjects) do
        used = math.max(used, states.budget_used(subject, lists[request.lists[index]]))
    end
    for index, plan in ipairs(call.later_plans) do
        if used > plan.budget_used_over then
            call.plan, call.plan_number = plan, index + 1
        end
    end
end

local function arrive(call)
    call.plan, call.plan_number = call, 1
    if call.later_plans then
        choose_plan(call)
    end
    local queue = call.plan.offers ~= "" and try(call)
    if queue then
        join(queue, call)
    end
    return queue
end

return workspace.serve(function()
    -- This Redis is ours alone, and its heap is mostly users' records, which are not worth marking often.
    collectgarbage("setpause", 400)
    local saved = store.hash("replay", cmsgpack.unpack, cmsgpack.pack)
    events, records.trust_all = saved:get("events") or {}, true
    records.open(workspace.envelope.openings)

    local calls, waited, decode = stretch.calls, {}, ReplayCall.decode
    for number = 1, #calls do
        local call = decode(calls[number])
        pass_time_until(call.arrives_at)
        waited[#waited + 1] = arrive(call) and call or nil
        calls[number] = call
    end
    pass_time_until(stretch.ends_at - 1)

    -- Calls that still wait are sent again with the next stretch, unless their time is up.
    for _, call in ipairs(waited) do
        if not call.decided_at and call.deadline < stretch.ends_at then
            refuse(call, call.deadline)
        end
    end
    saved:put("events", events)
    records.flush()
    store.flush()
    return Status.Done, ReplayResult.row({fates = calls})
end)
