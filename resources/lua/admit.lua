-- Decides on one call: it goes to the first of its candidate models for which every limit has room, and
-- takes from all of those limits or from none.
local adaptive = require("adaptive")
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local judge = require("judge")
local receipts = require("receipts")
local subjects = require("subjects")
local workspace = require("workspace")

local ADMITTED, REQUESTS, USD = codes.ADMITTED, codes.REQUESTS, codes.USD

local function read_ask(writer, lists, step)
    local ahead, pairs_ahead = {}, step[13]
    for index = 1, #pairs_ahead, 2 do
        ahead[pairs_ahead[index]] = pairs_ahead[index + 1]
    end
    return {
        writer = writer, lists = lists, id = step[2], stamp = step[3], key_expires_at = step[4], service = step[5],
        given_plan = step[6], plan = step[7], team = step[8], scopes = step[9], candidates = step[10],
        priority = step[11], turn = step[12], ahead = ahead, route = step[14], first_tried = step[15],
        receipt = step[16], lifetime = step[17],
    }
end

local function read_offer(row, number)
    return {
        number = number, model = row[1], list = row[2], input = row[3], input_at_least = row[4],
        expected_output = row[5], cap = row[6], cap_is_open = row[7], input_usd = row[8], input_usd_estimate = row[9],
        usd_per_token = row[10], usd_per_token_estimate = row[11], least_scale = row[12] / 1e6,
        most_scale = row[13] / 1e6, terms = row[14],
    }
end

-- A call's first try has counted as a request for its caller. Only a calendar, which reads the ledger, has yet
-- to hear of it.
local function is_paid_for(limit)
    return limit.unit == REQUESTS and limit.algorithm ~= codes.CALENDAR
end

-- The state of every bucket that the call would touch. `scopes` alternates subjects and their lists.
local function open_buckets(ask, offer)
    local states, scopes, is_free = {}, ask.scopes, offer.input_usd == 0 and offer.usd_per_token == 0
    local function open_all(subject, limits, first_tried)
        for position = 1, #limits do
            local limit = limits[position]
            local applies = not limit.model or limit.model == offer.model
            if applies and not (is_free and limit.unit == USD) and not (first_tried and is_paid_for(limit)
                and (not limit.model or limit.model == first_tried)) then
                states[#states + 1] = buckets.open(subject, limit)
            end
        end
    end
    for index = 1, #scopes, 2 do
        open_all(scopes[index], ask.lists[scopes[index + 1]], ask.first_tried)
    end
    local model = "m:" .. offer.model
    open_all(model, (adaptive.limits(model, ask.lists[offer.list], offer.least_scale, offer.most_scale)))
    return states
end

local function likely_cost(offer)
    return offer.input_usd_estimate + offer.expected_output * offer.usd_per_token_estimate
end

local function is_ahead_of_pace(ask, offer)
    local function any_in(subject, limits)
        for _, limit in ipairs(limits) do
            local applies = limit.paces and not limit.watches and (not limit.model or limit.model == offer.model)
            if applies and buckets.lead_on_pace(buckets.open(subject, limit)) > 0 then
                return true
            end
        end
        return false
    end
    for index = 1, #ask.scopes, 2 do
        if any_in(ask.scopes[index], ask.lists[ask.scopes[index + 1]]) then
            return true
        end
    end
    return any_in("m:" .. offer.model, ask.lists[offer.list])
end

local function offers_in_order(ask)
    local offers = {}
    for number, row in ipairs(ask.candidates) do
        offers[number] = read_offer(row, number)
    end
    if #offers > 1 and not ask.first_tried and is_ahead_of_pace(ask, offers[1]) then
        table.sort(offers, function(one, other)
            local difference = likely_cost(one) - likely_cost(other)
            return difference < 0 or (difference == 0 and one.number < other.number)
        end)
    end
    return offers
end

local function take_all(states, call)
    for index = 1, #states do
        local state = states[index]
        if state.limit.is_emptied then
            buckets.take(state, state.capacity - state.used)
        elseif state.verdict == ADMITTED then
            buckets.take(state, state.limit.unit == USD and call.usd or state.need)
        else
            buckets.count_objection(state)
            call.objections = call.objections or {}
            call.objections[state.limit.id .. state.subject] = true
        end
    end
end

-- Capacity, remainder and time until full of the enforced limit in `unit` that has the least left.
local function tightest(states, unit)
    local found, least
    for index = 1, #states do
        local state = states[index]
        if state.limit.unit == unit and not state.limit.watches and state.limit.position > 0 then
            local left = state.capacity - state.used - state.held - state.need
            if not found or left < least then
                found, least = state, left
            end
        end
    end
    if not found then
        return {}
    end
    local used = found.algorithm.used(found.bucket, found.subject)
    return {found.capacity, math.max(least, 0), buckets.wait(found, used)}
end

local function call_for(ask, offer)
    local call = {
        at = clock.now, day = clock.day, subjects = {}, plan = ask.plan, team = ask.team, model = offer.model,
        input = offer.input, output = offer.expected_output, route = ask.route,
        usd = offer.input_usd + offer.cap * offer.usd_per_token,
        usd_estimate = offer.input_usd_estimate + offer.cap * offer.usd_per_token_estimate,
    }
    for index = 1, #ask.scopes, 2 do
        call.subjects[#call.subjects + 1] = ask.scopes[index]
    end
    call.subjects[#call.subjects + 1] = "m:" .. offer.model
    return call
end

local function let_in(ask, offer, states, cap)
    local call = call_for(ask, offer)
    take_all(states, call)
    holds.open(ask.receipt and receipts.WRITER or ask.writer, ask.id, call)
    if ask.receipt then
        receipts.open(ask.receipt, ask.lifetime, ask.id, offer.model, offer.cap, offer.terms)
    end
    adaptive.admitted(call.subjects[#call.subjects])
    subjects.set_given_plan(ask.scopes[1], ask.given_plan)
    if ask.service then
        subjects.set_given_plan(ask.service, "")
    end
    return {
        ADMITTED, offer.number, cap or false, call.usd, #states,
        tightest(states, REQUESTS), tightest(states, codes.TOKENS),
    }
end

local function bottleneck(state)
    return {
        state.subject, state.limit.id, math.min(state.need, state.capacity), state.calls_ahead,
        buckets.until_worth_asking(state),
    }
end

-- Names the offer that came nearest, and what to wait for on that one and then on the others.
local function refusal(misses)
    local nearest = misses[1]
    for _, miss in ipairs(misses) do
        nearest = miss.worst.wait < nearest.worst.wait and miss or nearest
    end
    local worst = nearest.worst
    local answer = {
        worst.verdict, nearest.offer.number, worst.subject, worst.limit.position,
        worst.verdict == codes.TOO_LARGE and buckets.wait(worst, worst.used) or worst.wait,
        worst.limit.amount, worst.capacity, worst.used, worst.need, bottleneck(nearest.first),
    }
    for _, miss in ipairs(misses) do
        if miss ~= nearest and miss.worst.verdict ~= codes.TOO_LARGE then
            answer[#answer + 1] = bottleneck(miss.first)
        end
    end
    return answer
end

return function(writer, lists, step)
    local ask = read_ask(writer, lists, step)
    if ask.stamp ~= workspace.stamp then
        return {codes.STALE_RULES}
    elseif ask.key_expires_at and ask.key_expires_at <= clock.now then
        return {codes.KEY_EXPIRED}
    elseif ask.receipt and receipts.repeats(ask.receipt) then
        return {codes.REPEATED}
    end
    local misses = {}
    for _, offer in ipairs(offers_in_order(ask)) do
        local states = open_buckets(ask, offer)
        local cap = judge.binding_cap(states, offer)
        offer.cap = cap or offer.cap

        local worst, first = judge.obstacle(states, offer, ask)
        if not worst then
            return let_in(ask, offer, states, cap)
        end
        misses[#misses + 1] = {offer = offer, worst = worst, first = first}
    end
    -- A call without candidates is free, and has only had its key and its rules checked.
    return #misses > 0 and refusal(misses) or {ADMITTED}
end
