-- Follows what a model's relay will take. When the relay pushes back, the model is paused and then paced by a
-- limit of its own making. That pace starts just under the rate that the relay was seen to accept, lingers
-- there, and then climbs ever faster, as TCP's CUBIC does.
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local store = require("store")
local subjects = require("subjects")

local adaptive = {}

local SECOND = codes.MICROS_PER_SECOND
local PACER, PACER_SPAN = "r~", 60 * SECOND

-- Rates are calls a second. The first four count the calls that the relay accepted, in two spans.
local COUNTED_SINCE, COUNT, EARLIER_SINCE, EARLIER_COUNT, CONFIGURED = 1, 2, 3, 4, 5
local CEILING, REFERENCE, PROGRESS, PROGRESSED_AT, CUT_AT, CAUSE, PAUSED_UNTIL, STREAK = 6, 7, 8, 9, 10, 11, 12, 13
local HINT, HINT_ENDS_AT, HINTED_PAUSE, USUAL_DELAY, RECENT_DELAY, QUOTA_SPENT_AT, FLOOR = 14, 15, 16, 17, 18, 19, 20

local CUT_TO = 0.9
local BACK_AT_CEILING_AFTER = 10 * SECOND
local FREE_AFTER = 12 -- Steps of progress, by when the pace is over a hundred times the ceiling.
local GROWTH_ABOVE_CONFIGURED = 0.01 / SECOND
-- One stray error in light traffic says little about what the relay takes.
local LEAST_FIRST_CEILING = 5
local SLOWEST = 1 / 30
local LONGEST_PAUSE, LONGEST_OWN_PAUSE = 300 * SECOND, 8 * SECOND

local function state_of(subject)
    local now = clock.now
    return subjects.adaptation(subject)
        or subjects.set_adaptation(subject, {now, 0, now, 0, false, false, 0, 0, now, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0})
end

-- Within a fifth of the usual counts as usual, or chance alone would make half of all answers late.
local function answers_late(state)
    return state[RECENT_DELAY] > 1.2 * state[USUAL_DELAY]
end

local function progress(state)
    local step = BACK_AT_CEILING_AFTER * (answers_late(state) and 2 or 1)
    return state[PROGRESS] + math.max(clock.now - state[PROGRESSED_AT], 0) / step
end

-- The pace that push-back has led to, or nil once the model has outgrown it.
local function learned_rate(state)
    if not state[CEILING] then
        return nil
    end
    local steps = progress(state)
    local rate = state[CEILING] * (1 + (1 - CUT_TO) * (steps - 1) ^ 3)
    if steps > FREE_AFTER or (state[CONFIGURED] and rate > 1.25 * state[CONFIGURED]) then
        state[CEILING], state[PROGRESSED_AT] = false, clock.now
        return nil
    end
    return rate
end

local function is_rate_limit(limit)
    return limit.unit <= codes.TOKENS and limit.algorithm ~= codes.CALENDAR and not limit.watches
end

local function scaled(limit, factor)
    local copy = {}
    for name, value in pairs(limit) do
        copy[name] = value
    end
    copy.amount, copy.capacity = math.ceil(limit.amount * factor), math.ceil(limit.capacity * factor)
    return copy
end

local function pacer(state, rate, model)
    return buckets.prepare({
        id = PACER, algorithm = codes.TOKEN_BUCKET, unit = codes.REQUESTS, span = PACER_SPAN, model = model,
        amount = math.max(math.floor(rate * PACER_SPAN / SECOND), 1), capacity = math.max(math.floor(rate / 10), 2),
        position = 0, counts_cached = true,
        -- The first call after a cut empties it, or a pause would end in a burst.
        is_emptied = state[CEILING] and state[COUNT] <= 0,
        paused_for = math.max(state[PAUSED_UNTIL], state[HINTED_PAUSE]) - clock.now,
    })
end

-- The lowest of a list's rates of requests, or false.
local configured_rates = store.cache(function(limits)
    local lowest = false
    for _, limit in ipairs(limits) do
        if limit.unit == codes.REQUESTS and is_rate_limit(limit) and limit.amount > 0 then
            lowest = math.min(lowest or math.huge, limit.amount * SECOND / limit.span)
        end
    end
    return lowest
end)

local function all_scaled(limits, factor)
    local adapted = {}
    for index, limit in ipairs(limits) do
        adapted[index] = factor ~= 1 and is_rate_limit(limit) and scaled(limit, factor) or limit
    end
    return adapted
end

-- A model's limits as they are now, and their scale. Slowing down is left to the pacer, which takes effect at
-- once; shrinking a window that is already used would stall the model until it had drained.
function adaptive.limits(subject, limits, least, most)
    local state, factor, configured = state_of(subject), most, configured_rates[limits]
    if most > 1 then
        factor = math.min(most, math.max(least, 1)
            + (state[CEILING] and 0 or math.max(clock.now - state[PROGRESSED_AT], 0) * GROWTH_ABOVE_CONFIGURED))
    end
    state[CONFIGURED] = configured and configured * factor

    local rate = learned_rate(state)
    if state[HINT_ENDS_AT] > clock.now then
        rate = math.min(rate or state[HINT], state[HINT])
    end
    if not rate and state[PAUSED_UNTIL] > clock.now then
        rate = state[CONFIGURED] or state[REFERENCE]
    end
    if not rate then
        return factor == 1 and limits or all_scaled(limits, factor), factor
    end
    local reference = configured or (state[CEILING] and state[REFERENCE]) or rate
    state[FLOOR] = state[CEILING] and least * reference or 0
    rate = math.max(rate, state[FLOOR], SLOWEST)
    local adapted = all_scaled(limits, factor)
    adapted[#adapted + 1] = pacer(state, rate, string.sub(subject, 3))
    return adapted, math.min(rate / reference, factor)
end

function adaptive.admitted(subject)
    local state = state_of(subject)
    local age = clock.now - state[COUNTED_SINCE]
    if age > 10 * SECOND and not state[CEILING] then
        state[EARLIER_SINCE], state[EARLIER_COUNT], state[COUNTED_SINCE], state[COUNT] = clock.now, 0, clock.now, 0
    elseif age > 2 * SECOND and state[COUNT] >= 20 then
        state[EARLIER_SINCE], state[EARLIER_COUNT] = state[COUNTED_SINCE], state[COUNT]
        state[COUNTED_SINCE], state[COUNT] = clock.now, 0
    end
    state[COUNT] = state[COUNT] + 1
end

local function cut(state)
    local accepted, span = state[COUNT] + state[EARLIER_COUNT], clock.now - state[EARLIER_SINCE]
    local rate = learned_rate(state)
    if not rate then
        local seen = accepted * SECOND / math.max(span, SECOND)
        local configured = state[CONFIGURED]
        state[REFERENCE] = math.max(seen, SLOWEST)
        state[FLOOR] = 0
        rate = math.min(math.max(seen, configured and configured / 2 or LEAST_FIRST_CEILING), configured or math.huge)
    elseif accepted > 0 then
        -- The fewer calls it was measured on, the less it may cut.
        local deepest = rate * math.max(1 - accepted / 40, 0.5)
        rate = math.min(math.max(accepted * SECOND / math.max(span, 1), deepest), rate)
    elseif state[STREAK] > 0 then
        rate = state[CEILING]
    end
    -- When nothing at all gets through, the relay is out rather than slow: pause for longer, and cut no deeper.
    state[STREAK] = accepted <= 0 and state[CEILING] and math.min(state[STREAK] + 1, 10) or 0
    state[CEILING], state[PROGRESS], state[CUT_AT] = math.max(rate, state[FLOOR], SLOWEST), 0, clock.now
    state[EARLIER_SINCE], state[EARLIER_COUNT], state[COUNTED_SINCE], state[COUNT] = clock.now, 0, clock.now, 0
end

-- The calls that were in flight at the last cut have been answered for by it.
function adaptive.pushed_back(subject, admitted_at, status, retry_after)
    local state = state_of(subject)
    local pause = 0
    if admitted_at > state[CUT_AT] then
        state[COUNT] = state[COUNT] - 1
        cut(state)
        state[CAUSE] = status
        local two_calls = math.min(math.max(2 / state[CEILING], 0.1), 0.5) * SECOND
        pause = math.min(two_calls * 2 ^ state[STREAK], LONGEST_OWN_PAUSE)
    end
    pause = retry_after and math.min(retry_after, LONGEST_PAUSE) or pause
    state[PAUSED_UNTIL] = math.max(state[PAUSED_UNTIL], clock.now + math.floor(pause))
    if state[PROGRESS] == 0 then
        state[PROGRESSED_AT] = math.max(state[PROGRESSED_AT], state[PAUSED_UNTIL])
    end
end

-- The relay's own headers say that little is left. `interval` is the time to leave between calls.
function adaptive.hinted(subject, interval, lasts, pause)
    local state = state_of(subject)
    state[HINT], state[HINT_ENDS_AT] = SECOND / math.max(interval, 1), clock.now + pause + lasts
    state[HINTED_PAUSE] = math.max(state[HINTED_PAUSE], clock.now + pause)
    subjects.save(subject)
end

function adaptive.quota_spent(subject)
    state_of(subject)[QUOTA_SPENT_AT] = clock.now
end

function adaptive.answered(subject, admitted_at, first_token)
    local state = state_of(subject)
    if admitted_at >= state[QUOTA_SPENT_AT] then
        state[QUOTA_SPENT_AT] = 0
    end
    if first_token then
        if state[CEILING] and clock.now > state[PROGRESSED_AT] then
            state[PROGRESS], state[PROGRESSED_AT] = progress(state), clock.now
        end
        local usual = state[USUAL_DELAY] > 0 and state[USUAL_DELAY] or first_token
        local recent = state[RECENT_DELAY] > 0 and state[RECENT_DELAY] or first_token
        state[USUAL_DELAY] = usual + (first_token - usual) * 0.005
        state[RECENT_DELAY] = recent + (first_token - recent) * 0.2
    end
end

function adaptive.reset(subject)
    subjects.set_adaptation(subject, false)
end

-- Why the model is as fast as it is: the last push-back's time and status, whether the relay's headers set the
-- pace, whether answers start late, and when the relay's own quota was found spent.
function adaptive.reasons(subject)
    local state = state_of(subject)
    return {
        state[CUT_AT] > 0 and state[CUT_AT], state[CAUSE], state[HINT_ENDS_AT] > clock.now,
        answers_late(state), state[QUOTA_SPENT_AT] > 0 and state[QUOTA_SPENT_AT],
    }
end

return adaptive
