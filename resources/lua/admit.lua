-- Decides on one call: it goes to the first of its candidate models for which every limit has room, and
-- takes from all of those limits or from none.
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local subjects = require("subjects")
local workspace = require("workspace")

local ADMITTED, TOKENS, USD = codes.ADMITTED, codes.TOKENS, codes.USD
local USUAL_CAP, SMALLEST_CAP = 4096, 256
local NEVER = math.huge

local function read_candidate(row)
    return {
        model = row[1], list = row[2], input = row[3], expected_output = row[4], cap = row[5], cap_is_open = row[6],
        input_usd = row[7], input_usd_estimate = row[8], usd_per_token = row[9],
    }
end

-- The state of every bucket that the call would touch. `scopes` alternates subjects and their lists.
local function open_buckets(scopes, lists, offer)
    local states, is_free = {}, offer.input_usd == 0 and offer.usd_per_token == 0
    for index = 1, #scopes, 2 do
        local limits = lists[scopes[index + 1]]
        for position = 1, #limits do
            local limit = limits[position]
            if (not limit.model or limit.model == offer.model) and not (is_free and limit.unit == USD) then
                states[#states + 1] = buckets.open(scopes[index], limit)
            end
        end
    end
    return states
end

local function input_usd(limit, offer)
    return limit.holds_estimate and offer.input_usd_estimate or offer.input_usd
end

-- The cap that the relay must be held to, or nil if no money is at stake. For a caller that named none, it
-- is what a tenth of each budget's unspent amount buys, whatever others hold.
local function binding_cap(states, offer)
    local cap
    for index = 1, #states do
        local state = states[index]
        local limit = state.limit
        if limit.unit == USD and not limit.watches and offer.usd_per_token > 0 then
            if not offer.cap_is_open then
                return offer.cap
            end
            local unspent = limit.capacity - state.used
            local all_buys = math.floor((unspent - input_usd(limit, offer)) / offer.usd_per_token)
            local tenth_buys = math.floor(unspent / 10 / offer.usd_per_token)
            local chosen = math.min(math.max(tenth_buys, USUAL_CAP), all_buys)
            cap = math.min(cap or offer.cap, math.max(chosen, SMALLEST_CAP))
        end
    end
    return cap
end

local function judge(state, offer)
    local limit = state.limit
    local need, least = 1, 1
    if limit.unit == TOKENS then
        -- Output is a guess, so it may make a call wait but never makes it too large.
        need, least = offer.input + offer.expected_output, math.max(offer.input, 1)
    elseif limit.unit == USD then
        need = input_usd(limit, offer) + offer.cap * offer.usd_per_token
        least = need
    end
    if least > limit.capacity or limit.amount == 0 then
        state.need = least
        return codes.TOO_LARGE, NEVER
    end
    state.need = need
    return buckets.check(state, math.min(need, limit.capacity))
end

-- The enforced limit that keeps the call out for longest and that wait, or nil.
local function find_obstacle(states, offer)
    local obstacle, longest = nil, -1
    for index = 1, #states do
        local state = states[index]
        local verdict, wait = judge(state, offer)
        state.verdict = verdict
        if verdict ~= ADMITTED and not state.limit.watches and wait > longest then
            obstacle, longest = state, wait
        end
    end
    return obstacle, longest
end

local function take_all(states, call)
    for index = 1, #states do
        local state = states[index]
        if state.verdict == ADMITTED then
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
        if state.limit.unit == unit and not state.limit.watches then
            local left = state.limit.capacity - state.used - state.held - state.need
            if not found or left < least then
                found, least = state, left
            end
        end
    end
    if not found then
        return {}
    end
    local used = found.algorithm.used(found.bucket, found.subject)
    return {found.limit.capacity, math.max(least, 0), buckets.wait(found, used)}
end

local function call_for(scopes, plan, team, offer)
    local output_usd = offer.cap * offer.usd_per_token
    local call = {
        at = clock.now, day = clock.day, subjects = {}, plan = plan, team = team, model = offer.model,
        input = offer.input, output = offer.expected_output,
        usd = offer.input_usd + output_usd, usd_estimate = offer.input_usd_estimate + output_usd,
    }
    for index = 1, #scopes, 2 do
        call.subjects[#call.subjects + 1] = scopes[index]
    end
    return call
end

return function(writer, lists, id, stamp, key_expires_at, service, given_plan, plan, team, scopes, candidates)
    if stamp ~= workspace.stamp then
        return {codes.STALE_RULES}
    elseif key_expires_at and key_expires_at <= clock.now then
        return {codes.KEY_EXPIRED}
    end
    local model_scope, nearest = #scopes + 1, nil
    for number, row in ipairs(candidates) do
        local offer = read_candidate(row)
        scopes[model_scope], scopes[model_scope + 1] = "m:" .. offer.model, offer.list
        local states = open_buckets(scopes, lists, offer)
        local cap = binding_cap(states, offer)
        offer.cap = cap or offer.cap

        local obstacle, wait = find_obstacle(states, offer)
        if not obstacle then
            local call = call_for(scopes, plan, team, offer)
            take_all(states, call)
            holds.open(writer, id, call)
            subjects.set_given_plan(scopes[1], given_plan)
            if service then
                subjects.set_given_plan(service, "")
            end
            return {
                ADMITTED, number, cap or false, call.usd, #states,
                tightest(states, codes.REQUESTS), tightest(states, TOKENS),
            }
        elseif not nearest or wait < nearest.wait then
            nearest, obstacle.candidate, obstacle.wait = obstacle, number, wait
        end
    end
    return {
        nearest.verdict, nearest.candidate, nearest.subject, nearest.limit.position,
        nearest.wait == NEVER and buckets.wait(nearest, nearest.used) or nearest.wait,
        nearest.limit.amount, nearest.limit.capacity, nearest.used, nearest.need,
    }
end
