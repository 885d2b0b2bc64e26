-- Decides on one call: it goes to the first of its candidate models for which every limit has room, and
-- takes from all of those limits or from none.
local adaptive = require("adaptive")
local buckets = require("buckets")
local clock = require("clock")
local holds = require("holds")
local judge = require("judge")
local records = require("records")
local states = require("states")
local workspace = require("workspace")

local admit = {}

local open, take = states.open, buckets.take
-- By offer. Each call of a run fills the same states in again, which costs a fraction of making new ones.
local all_states = {}

-- A call's first try has counted as a request for its caller. Only a calendar, which counts calls as they end, has
-- yet to hear of it.
local function is_paid_for(limit, first_tried)
    return limit.unit == Unit.Requests and not limit.first_day and (limit.model == "" or limit.model == first_tried)
end

local function open_list(found, offer, subject, limits, first_tried)
    local count, model, is_free = found.count, offer.model, offer.most_usd == 0
    for position = 1, #limits do
        local limit = limits[position]
        if (limit.model == "" or limit.model == model) and not (is_free and limit.unit == Unit.Usd)
            and not (first_tried and is_paid_for(limit, first_tried)) then
            count = count + 1
            found[count] = open(subject, limit, found[count])
        end
    end
    found.count = count
end

-- The state of every bucket that the call would touch.
local function open_buckets(request, lists, offer)
    local found = all_states[offer.number] or {}
    all_states[offer.number], found.count = found, 0
    for index = 1, #request.subjects do
        local limits = lists[request.lists[index]]
        if limits[1] then
            open_list(found, offer, request.subjects[index], limits, request.first_tried)
        end
    end
    local limits = adaptive.limits(offer.subject, lists[offer.list], offer.least_scale / 1e6, offer.most_scale / 1e6)
    open_list(found, offer, offer.subject, limits)
    return found
end

local function is_ahead_of_pace(request, lists, offer)
    local function any_in(subject, limits)
        for _, limit in ipairs(limits) do
            local applies = limit.paces and not limit.watches and (limit.model == "" or limit.model == offer.model)
            if applies and states.lead_on_pace(open(subject, limit)) > 0 then
                return true
            end
        end
        return false
    end
    for index, subject in ipairs(request.subjects) do
        if any_in(subject, lists[request.lists[index]]) then
            return true
        end
    end
    return any_in(offer.subject, lists[offer.list])
end

-- The offers as they came or, while a budget is ahead of its pace, the cheapest first.
local function in_order_of_trial(request, lists)
    local offers = request.offers
    if not offers[2] or request.first_tried or not is_ahead_of_pace(request, lists, offers[1]) then
        return offers
    end
    offers = {unpack(offers)}
    table.sort(offers, function(one, other)
        local difference = one.likely_usd - other.likely_usd
        return difference < 0 or (difference == 0 and one.number < other.number)
    end)
    return offers
end
admit.in_order_of_trial = in_order_of_trial

-- Returns the names of the watch-only buckets that would have refused the call, and are not charged for it.
local function take_all(found, offer)
    local objections = {}
    for index = 1, found.count do
        local state = found[index]
        local limit = state.limit
        if limit.is_emptied then
            take(state.bucket, limit, 1, state.capacity - state.used)
        elseif state.verdict == Verdict.Admitted and limit.rules.charge then
            take(state.bucket, limit, 1, limit.unit == Unit.Usd and offer.most_usd or state.need)
        elseif state.verdict == Verdict.Admitted then
            state.record.calendars = buckets.with_calendar(state.record.calendars, limit)
        else
            local bucket = states.stored_bucket(state)
            bucket.would_refuse = bucket.would_refuse + 1
            objections[#objections + 1] = limit.id .. state.record.name
        end
    end
    return objections
end

-- The enforced limit in `unit` that has the least left.
local function headroom(found, unit)
    local tightest, least
    for index = 1, found.count do
        local state = found[index]
        local limit = state.limit
        if limit.unit == unit and not limit.watches and limit.position > 0 then
            local left = state.capacity - state.used - state.held - state.need
            if not tightest or left < least then
                tightest, least = state, left
            end
        end
    end
    return tightest and {
        capacity = tightest.capacity, remaining = math.max(least, 0),
        until_full = states.wait(tightest, buckets.used(tightest.limit.rules, tightest.bucket, tightest.record)),
    }
end

-- How each enforced budget stands, for sizing caps by.
local function report_budgets(offer, budgets)
    local found = all_states[offer.number]
    for index = 1, offer.wants_budgets and found.count or 0 do
        local state = found[index]
        if state.limit.unit == Unit.Usd and not state.limit.watches then
            budgets[#budgets + 1] = {
                subject = state.subject, position = state.limit.position, offer = offer.number,
                unspent = state.capacity - state.used, held = state.held, calls = state.record.held_calls,
            }
        end
    end
    return budgets
end

local function bottleneck(state)
    return {
        subject_key = state.subject, bucket_id = state.limit.name, need = math.min(state.need, state.capacity),
        calls_ahead = state.calls_ahead, worth_asking_in = states.until_worth_asking(state),
    }
end

-- Names the offer that came nearest, and what to wait for on that one and then on the others.
local function refusal(misses)
    local nearest, budgets = misses[1], {}
    for _, miss in ipairs(misses) do
        report_budgets(miss.offer, budgets)
        nearest = miss.worst.wait < nearest.worst.wait and miss or nearest
    end
    local worst, bottlenecks = nearest.worst, {bottleneck(nearest.first)}
    for _, miss in ipairs(misses) do
        if miss ~= nearest and miss.worst.verdict ~= Verdict.TooLarge then
            bottlenecks[#bottlenecks + 1] = bottleneck(miss.first)
        end
    end
    local obstacle = {
        subject = worst.subject, position = worst.limit.position,
        wait = worst.verdict == Verdict.TooLarge and states.wait(worst, worst.used) or worst.wait,
        amount = worst.limit.amount, capacity = worst.capacity, used = worst.used, need = worst.need, held = worst.held,
        unconfirmed = states.unconfirmed(worst),
    }
    return {
        kind = worst.verdict, offer = nearest.offer.number, budgets = budgets, obstacle = obstacle,
        bottlenecks = bottlenecks,
    }
end

-- Returns the offer that fits, or nil and the verdict. Nothing is taken yet.
function admit.choose(request, lists)
    local misses
    for _, offer in ipairs(in_order_of_trial(request, lists)) do
        local found = open_buckets(request, lists, offer)
        local unopened = states.take_unopened()
        if unopened then
            return nil, {kind = Verdict.Unopened, unopened = unopened}
        end
        local worst, first = judge.obstacle(found, offer, request)
        if not worst then
            return offer
        end
        misses = misses or {}
        misses[#misses + 1] = {offer = offer, worst = worst, first = first}
    end
    -- A call without offers is free, and has only had its key and its rules checked.
    return nil, misses and refusal(misses) or {kind = Verdict.Admitted}
end

-- Takes from the buckets of the offer that was chosen, and returns the call's hold, which is not stored.
function admit.take(request, offer)
    local names = {unpack(request.subjects)}
    names[#names + 1] = offer.subject
    for _, name in ipairs(offer.model_records) do
        names[#names + 1] = name
    end
    for index = 1, #names do
        records.get(names[index]) -- A damaged record must fail the call before anything is taken.
    end
    local hold = {
        day = clock.day, stamp = request.stamp, records = names, key = request.key, attribution = request.attribution,
        model = offer.model, relay = offer.relay, input = offer.input, tokens = offer.tokens, most_usd = offer.most_usd,
        estimate = offer.estimate, likely_usd = offer.likely_usd, held_usd = offer.held_usd,
        objections = take_all(all_states[offer.number], offer), admitted_at = clock.now,
    }
    holds.count(hold, 1)
    return hold
end

-- The share spent of each subject's budgets, if the call's route does not hold for the highest of them.
local function shares_against_route(request, lists)
    local shares, most = {}, 0
    for index, subject in ipairs(request.subjects) do
        shares[index] = states.budget_used(subject, lists[request.lists[index]])
        most = math.max(most, shares[index])
    end
    return (most <= request.budget_range.over or most > request.budget_range.at_most) and shares
end

local function objection_to(request, lists)
    if request.stamp ~= workspace.stamp then
        return {kind = Verdict.StaleRules}
    elseif request.key_expires_at and request.key_expires_at <= clock.now then
        return {kind = Verdict.KeyExpired}
    elseif request.receipt and require("receipts").repeats(request.receipt.name) then
        return {kind = Verdict.Repeated}
    end
    local shares = request.budget_range and shares_against_route(request, lists)
    local unopened = states.take_unopened()
    if unopened then
        return {kind = Verdict.Unopened, unopened = unopened}
    end
    return shares and {kind = Verdict.Reroute, budgets_used = shares}
end

-- Decides on an AdmitStep and, if the call may go, opens its hold. Returns a VerdictRow.
function admit.serve(writer, request, lists)
    request.writer = writer
    records.open(request.openings)
    local offer, verdict = nil, objection_to(request, lists)
    if not verdict then
        offer, verdict = admit.choose(request, lists)
    end
    if not offer then
        return verdict
    end
    local found, budgets = all_states[offer.number], report_budgets(offer, {})
    local hold = admit.take(request, offer)
    if request.receipt then
        require("receipts").open(request.receipt, request.id, hold, offer)
    else
        holds.of(writer):put(request.id, hold)
    end
    adaptive.admitted(offer.subject)
    records.get(request.subjects[1]).given_plan = request.given_plan
    if request.service ~= "" then
        records.get(request.service).given_plan = Schema.EmptyPlan
    end
    return {
        kind = Verdict.Admitted, offer = offer.number, budgets = budgets, limits_checked = found.count,
        requests = headroom(found, Unit.Requests), tokens = headroom(found, Unit.Tokens), objections = hold.objections,
    }
end

return admit
