-- Follows what a model's relay will take. When the relay pushes back, the model is paused and then paced by a
-- limit of its own making. That pace starts just under the rate that the relay was seen to accept, lingers
-- there, and then climbs ever faster, as TCP's CUBIC does. Rates are calls a second, and 0 stands for none.
local clock = require("clock")
local limits = require("limits")
local records = require("records")
local traffic = require("traffic")

local adaptive = {}

local PACER, PACER_SPAN = "r~", 60 * Time.Second
local CUT_TO = 0.9
local BACK_AT_CEILING_AFTER = 10 * Time.Second
local FREE_AFTER = 12 -- Steps of progress, by when the pace is over a hundred times the ceiling.
local GROWTH_ABOVE_CONFIGURED = 0.01 / Time.Second
-- One stray error in light traffic says little about what the relay takes.
local LEAST_FIRST_CEILING = 5
local SLOWEST = 1 / 30
local LONGEST_PAUSE, LONGEST_OWN_PAUSE = 300 * Time.Second, 8 * Time.Second
local FOR_EVER = 2 ^ 53

-- One table with the fields of the model's RelayTraffic and RelayPace.
local function state_of(subject)
    local record = records.get(subject)
    local state = record.relay_state
    if not state then
        state = traffic.decode(record.relay, RelayPace.blank())
        if state.pace == "" then
            state.progressed_at = clock.now
        else
            RelayPace.read(state.pace, 1, state)
        end
        record.relay_state = state
    end
    return state
end

function adaptive.save(record)
    local state = record.relay_state
    state.slowed_until = state.ceiling > 0 and FOR_EVER or math.max(state.hint_ends_at, state.paused_until)
    state.pace = RelayPace.write(state)
    record.relay = RelayTraffic.write(state)
end

local function given(rate)
    return rate > 0 and rate or nil
end

-- Within a fifth of the usual counts as usual, or chance alone would make half of all answers late.
local function answers_late(state)
    return state.recent_delay > 1.2 * state.usual_delay
end

local function progress(state)
    local step = BACK_AT_CEILING_AFTER * (answers_late(state) and 2 or 1)
    return state.progress + math.max(clock.now - state.progressed_at, 0) / step
end

-- The pace that push-back has led to, or nil once the model has outgrown it.
local function learned_rate(state)
    if state.ceiling == 0 then
        return nil
    end
    local steps = progress(state)
    local rate = state.ceiling * (1 + (1 - CUT_TO) * (steps - 1) ^ 3)
    if steps > FREE_AFTER or (state.configured > 0 and rate > 1.25 * state.configured) then
        state.ceiling, state.progressed_at = 0, clock.now
        return nil
    end
    return rate
end

local function scaled(limit, factor)
    local copy = {}
    for name, value in pairs(limit) do
        copy[name] = value
    end
    copy.amount, copy.capacity = math.ceil(limit.amount * factor), math.ceil(limit.capacity * factor)
    return copy
end

local function pacer(state, rate)
    return limits.prepare({
        id = PACER, name = PACER, model = "", algorithm = Algorithm.TokenBucket, unit = Unit.Requests,
        span = PACER_SPAN, position = 0, counts_cached = true, calendar_flag = 0,
        amount = math.max(math.floor(rate * PACER_SPAN / Time.Second), 1),
        capacity = math.max(math.floor(rate / 10), 2),
        -- The first call after a cut empties the pacer, or a pause would end in a burst.
        is_emptied = state.ceiling > 0 and state.count <= 0,
        paused_for = math.max(state.paused_until, state.hinted_pause) - clock.now,
    })
end

local function all_scaled(list, factor)
    local adapted = {}
    for index, limit in ipairs(list) do
        adapted[index] = factor ~= 1 and traffic.is_rate_limit(limit) and scaled(limit, factor) or limit
    end
    return adapted
end

-- A model's limits as they are now, and their scale. Slowing down is left to the pacer, which takes effect at
-- once; shrinking a window that is already used would stall the model until it had drained.
function adaptive.limits(subject, list, least, most)
    local state, factor, configured = state_of(subject), most, traffic.configured_rate(list)
    if most > 1 then
        local calm_for = state.ceiling > 0 and 0 or math.max(clock.now - state.progressed_at, 0)
        factor = math.min(most, math.max(least, 1) + calm_for * GROWTH_ABOVE_CONFIGURED)
    end
    state.configured = configured * factor

    local rate = learned_rate(state)
    if state.hint_ends_at > clock.now then
        rate = math.min(rate or state.hint, state.hint)
    end
    if not rate and state.paused_until > clock.now then
        rate = given(state.configured) or state.reference
    end
    if not rate then
        return factor == 1 and list or all_scaled(list, factor), factor
    end
    local reference = given(configured) or (state.ceiling > 0 and state.reference) or rate
    state.floor = state.ceiling > 0 and least * reference or 0
    rate = math.max(rate, state.floor, SLOWEST)
    local adapted = all_scaled(list, factor)
    adapted[#adapted + 1] = pacer(state, rate)
    return adapted, math.min(rate / reference, factor)
end

function adaptive.admitted(subject)
    local state = state_of(subject)
    traffic.admitted(state, 1, state.ceiling > 0)
end

local function cut(state)
    local accepted, span = state.count + state.earlier_count, clock.now - state.earlier_since
    local rate = learned_rate(state)
    if not rate then
        local seen = accepted * Time.Second / math.max(span, Time.Second)
        local configured = given(state.configured)
        state.reference, state.floor = math.max(seen, SLOWEST), 0
        rate = math.min(math.max(seen, configured and configured / 2 or LEAST_FIRST_CEILING), configured or math.huge)
    elseif accepted > 0 then
        -- The fewer calls the rate was measured on, the less it may cut.
        local deepest = rate * math.max(1 - accepted / 40, 0.5)
        rate = math.min(math.max(accepted * Time.Second / math.max(span, 1), deepest), rate)
    elseif state.streak > 0 then
        rate = state.ceiling
    end
    -- When nothing at all gets through, the relay is out rather than slow: pause for longer, and cut no deeper.
    state.streak = accepted <= 0 and state.ceiling > 0 and math.min(state.streak + 1, 10) or 0
    state.ceiling, state.progress, state.cut_at = math.max(rate, state.floor, SLOWEST), 0, clock.now
    state.earlier_since, state.earlier_count, state.counted_since, state.count = clock.now, 0, clock.now, 0
end

-- The last cut has already answered for the calls that were in flight at the time.
function adaptive.pushed_back(subject, admitted_at, status, retry_after)
    local state = state_of(subject)
    local pause = 0
    if admitted_at > state.cut_at then
        state.count = state.count - 1
        cut(state)
        state.cause = status
        local two_calls = math.min(math.max(2 / state.ceiling, 0.1), 0.5) * Time.Second
        pause = math.min(two_calls * 2 ^ state.streak, LONGEST_OWN_PAUSE)
    end
    pause = retry_after and math.min(retry_after, LONGEST_PAUSE) or pause
    state.paused_until = math.max(state.paused_until, clock.now + math.floor(pause))
    if state.progress == 0 then
        state.progressed_at = math.max(state.progressed_at, state.paused_until)
    end
end

-- Serves a HintStep: the relay's own headers say that little is left.
function adaptive.hinted(hint)
    local state = state_of(hint.subject)
    state.hint, state.hint_ends_at = Time.Second / math.max(hint.interval, 1), clock.now + hint.pause + hint.lasts
    state.hinted_pause = math.max(state.hinted_pause, clock.now + hint.pause)
    records.save(records.get(hint.subject))
end

function adaptive.quota_spent(subject)
    state_of(subject).quota_spent_at = clock.now
end

function adaptive.answered(subject, admitted_at, first_token)
    local state = state_of(subject)
    if first_token > 0 and state.ceiling > 0 and clock.now > state.progressed_at then
        state.progress, state.progressed_at = progress(state), clock.now
    end
    traffic.answered(state, admitted_at, first_token)
end

function adaptive.reset(subject)
    local record = records.get(subject)
    record.relay, record.relay_state = "", nil
    records.save(record)
end

-- Why the model is as fast as it is, as an AdaptationRow.
function adaptive.reasons(subject, scale)
    local state = state_of(subject)
    return {
        scale = math.floor(scale * 1e6), pushed_back_at = given(state.cut_at), pushed_back_with = state.cause,
        follows_headers = state.hint_ends_at > clock.now, answers_late = answers_late(state),
        quota_spent_at = given(state.quota_spent_at),
    }
end

return adaptive
