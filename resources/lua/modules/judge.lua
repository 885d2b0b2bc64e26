-- Whether one model's offer fits every bucket that it would touch.
local states = require("states")

local judge = {}

local NEVER = math.huge

local check = states.check

-- What else than its own count may keep a call out of a bucket.
local function judge_further(state, request, verdict, wait)
    local limit, is_batch = state.limit, request.priority == Priority.Batch
    if limit.paused_for and limit.paused_for > 0 then
        local until_turn = limit.paused_for + math.floor(state.ahead * limit.span / limit.amount)
        return Verdict.Paused, math.max(until_turn, wait or 0)
    elseif limit.paces and is_batch and verdict ~= Verdict.UsedUp then
        local lead = states.lead_on_pace(state)
        if lead > 0 then
            return Verdict.AheadOfPace, lead
        end
    elseif is_batch and limit.rules.until_turn and require("queue").depth(state) > 0 then
        -- A backlog that took all that a window frees at once would leave urgent calls to wait for the next burst.
        local until_turn = limit.rules.until_turn(state.bucket, limit, state.ahead)
        if until_turn > (wait or 0) then
            return verdict == Verdict.Admitted and Verdict.BehindOthers or verdict, until_turn
        end
    end
    return verdict, wait
end

local function judge_one(state, offer, request)
    local limit, capacity = state.limit, state.capacity
    local need, least, unit = 1, 1, limit.unit
    if unit == Unit.Tokens then
        -- Output is a guess, so it may make a call wait but never makes it too large.
        need, least = offer.tokens, offer.input_at_least > 0 and offer.input_at_least or 1
    elseif unit == Unit.Usd then
        need = limit.holds_estimate and offer.estimate or offer.most_usd
        least = need
    end
    state.need, state.ahead, state.calls_ahead = need, 0, 0
    if least > capacity or capacity == 0 then
        state.need = least
        return Verdict.TooLarge, NEVER
    elseif state.owner.tickets ~= "" then
        state.ahead, state.calls_ahead = require("queue").ahead(state, request)
    end
    if limit.paused_for or request.priority == Priority.Batch then
        return judge_further(state, request, check(state))
    end
    return check(state)
end

-- The enforced bucket that keeps the call out for longest, or nil; and the one to wait for first. That is the
-- user's own if any of those objects, so that the call holds up nobody else meanwhile.
function judge.obstacle(found, offer, request)
    local worst, own
    for index = 1, found.count do
        local state = found[index]
        local verdict, wait = judge_one(state, offer, request)
        state.verdict, state.wait = verdict, wait or 0
        if verdict ~= Verdict.Admitted and not state.limit.watches then
            if not worst or state.wait > worst.wait then
                worst = state
            end
            if state.subject == request.subjects[1] and (not own or state.wait > own.wait) then
                own = state
            end
        end
    end
    return worst, own or worst
end

return judge
