-- What is counted of a model's relay on every call, so that the figures are at hand when the relay pushes back.
local clock = require("clock")

local traffic = {}

local read = RelayTraffic.read

-- Reads the `relay` of a model's record into the table `state`.
function traffic.decode(bytes, state)
    if bytes == "" then
        local new = RelayTraffic.blank()
        new.counted_since, new.earlier_since = clock.now, clock.now
        bytes = RelayTraffic.write(new)
    end
    read(bytes, 1, state)
    return state
end

function traffic.is_rate_limit(limit)
    return limit.unit <= Unit.Tokens and not limit.first_day and not limit.watches
end

-- The lowest of a list's rates of requests, in calls a second, or 0.
function traffic.configured_rate(limits)
    if not limits.lowest_rate then
        local lowest
        for _, limit in ipairs(limits) do
            if limit.unit == Unit.Requests and traffic.is_rate_limit(limit) and limit.amount > 0 then
                lowest = math.min(lowest or math.huge, limit.amount * Time.Second / limit.span)
            end
        end
        limits.lowest_rate = lowest or 0
    end
    return limits.lowest_rate
end

-- Counts calls that go to the relay, in two spans.
function traffic.admitted(state, calls, is_slowed)
    local now = clock.now
    local age = now - state.counted_since
    if age > 10 * Time.Second and not is_slowed then
        state.earlier_since, state.earlier_count, state.counted_since, state.count = now, 0, now, 0
    elseif age > 2 * Time.Second and state.count >= 20 then
        state.earlier_since, state.earlier_count = state.counted_since, state.count
        state.counted_since, state.count = now, 0
    end
    state.count = state.count + calls
end

-- `first_token` is 0 for a reply that was not streamed.
function traffic.answered(state, admitted_at, first_token)
    if admitted_at >= state.quota_spent_at then
        state.quota_spent_at = 0
    end
    if first_token > 0 then
        local usual = state.usual_delay > 0 and state.usual_delay or first_token
        local recent = state.recent_delay > 0 and state.recent_delay or first_token
        state.usual_delay = usual + (first_token - usual) * 0.005
        state.recent_delay = recent + (first_token - recent) * 0.2
    end
end

return traffic
