-- A state is one bucket as one call finds it: with its subject and limit, and what is used, held and needed.
local buckets = require("buckets")
local clock = require("clock")
local periods = require("periods")
local records = require("records")

local states = {}

local get, open = records.get, buckets.open
local unopened = {}

-- The names of the records that states.open has found to need the ledger's totals, since this was last called.
function states.take_unopened()
    if not next(unopened) then
        return nil
    end
    local names = {}
    for name, record in pairs(unopened) do
        records.save(record) -- From now on, calls that end are booked to it.
        names[#names + 1], unopened[name] = name, nil
    end
    return names
end

-- Ends the script, for its caller to send it again with those totals.
function states.require_opened()
    local names = states.take_unopened()
    if names then
        error({Status.Unopened, names})
    end
end

-- Returns the state of a limit's bucket as of now. It is written into `state`, if one is given to be used again.
function states.open(subject, limit, state)
    local owner = get(subject)
    local record = limit.model == "" and owner or get(records.name_for(subject, limit.model))
    if limit.first_day and not records.is_open(record, owner, limit) then
        unopened[record.name] = record
    end
    -- The caller fills in the last five; a table that grows is built twice.
    state = state or {
        subject = 0, owner = 0, record = 0, limit = 0, bucket = 0, used = 0, held = 0, capacity = 0,
        need = 0, ahead = 0, calls_ahead = 0, verdict = false, wait = 0,
    }
    state.subject, state.owner, state.record, state.limit = subject, owner, record, limit
    state.bucket, state.used, state.held, state.capacity = open(record, limit)
    if record.was_handed_over then
        records.save(record) -- Even if the call is refused, or the new algorithm's time would never start to run.
    end
    return state
end

-- Has the bucket stored, and returns it for changing.
function states.stored_bucket(state)
    if state.bucket == state.limit then
        state.bucket = buckets.add(state.record, state.limit)
    end
    state.record.seen_at = clock.now
    records.save(state.record)
    return state.bucket
end

-- Microseconds until `amount` of what is used has been freed.
function states.wait(state, amount)
    return buckets.wait(state.bucket, state.limit, amount, state.capacity)
end

-- How much too little there is for the call itself.
local function shortfall(state)
    local need, capacity = state.need, state.capacity
    if need >= capacity or state.limit.rules.one_at_a_time then
        return state.used + state.held
    end
    return state.used + state.held + need - capacity
end

-- Returns the verdict on taking `state.need` after the calls that are ahead and, unless it fits, the least
-- time until it will, even if all that is held is given back.
function states.check(state)
    local excess = shortfall(state)
    if excess + state.ahead <= 0 then
        return Verdict.Admitted
    end
    local verdict = Verdict.UsedUp
    if excess <= state.held then
        verdict = excess <= 0 and Verdict.BehindOthers or Verdict.HeldByOthers
    end
    if state.limit.rules.charge and state.limit.unit ~= Unit.Usd and state.ahead > 0 then
        return verdict, states.wait(state, excess + state.ahead - state.held)
    end
    -- What those ahead would hold of a budget is a worst case, and says little about how long they will take.
    return verdict, verdict == Verdict.UsedUp and states.wait(state, math.min(excess, state.used)) or 0
end

-- When time alone may have made room for a call that was kept out; false if it cannot.
function states.until_worth_asking(state)
    if state.wait > 0 then
        return math.min(state.wait, Time.Day)
    end
    local excess = shortfall(state) + state.ahead
    return state.used > 0 and excess <= state.used and states.wait(state, excess)
end

-- Microseconds until a calendar budget's spend is within a tenth of it of an even pace; not positive if it is.
function states.lead_on_pace(state)
    local began, ends = state.limit.rules.began_at(state.bucket), state.limit.rules.ends_at(state.bucket)
    local share = state.capacity > 0 and math.min(state.used / state.capacity - 0.1, 1) or 0
    return math.ceil(began + share * (ends - began) - clock.now)
end

-- How much of a calendar budget's spend is unconfirmed. The other algorithms do not tell that apart.
function states.unconfirmed(state)
    local limit = state.limit
    if limit.unit ~= Unit.Usd or not limit.first_day then
        return 0
    end
    return math.min(periods.unconfirmed(state.record, limit.first_day), state.used)
end

-- The highest share spent of a subject's enforced budgets for all models, in millionths.
function states.budget_used(subject, limits)
    local most = 0
    for _, limit in ipairs(limits) do
        if limit.is_overall_budget then
            local state = states.open(subject, limit)
            most = math.max(most, buckets.share_spent(limit, state.used, state.capacity))
        end
    end
    return math.ceil(most * 1e6)
end

return states
