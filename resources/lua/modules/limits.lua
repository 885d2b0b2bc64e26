-- The lists of limits that the caller sent. Each is decoded when it is first used.
local workspace = require("workspace")

local limits = {}

local function load_algorithm(number)
    if number == Algorithm.TokenBucket then
        return require("algorithms/token_bucket")
    elseif number == Algorithm.SlidingWindow then
        return require("algorithms/sliding_window")
    elseif number == Algorithm.FixedWindow then
        return require("algorithms/fixed_window")
    elseif number == Algorithm.LeakyBucket then
        return require("algorithms/leaky_bucket")
    elseif number == Algorithm.Calendar then
        return require("algorithms/calendar")
    elseif number == Algorithm.Concurrency then
        return require("algorithms/concurrency")
    end
    error("no such algorithm")
end

local algorithms = setmetatable({}, {
    __index = function(known, number)
        known[number] = load_algorithm(number)
        return known[number]
    end,
})
limits.algorithms = algorithms

-- Works out once what each use of a limit would otherwise.
function limits.prepare(limit)
    local rules, unit = algorithms[limit.algorithm], limit.unit
    limit.rules = rules
    if rules.one_at_a_time or (unit == Unit.Requests and rules.charge) then
        limit.held_as = false -- A call is charged at its admission, and holds nothing.
    elseif unit == Unit.Usd then
        limit.held_as = limit.holds_estimate and "held_estimate" or "held_usd"
    else
        limit.held_as = unit == Unit.Tokens and "held_tokens" or "held_calls"
    end
    if rules.first_day then
        limit.first_day = rules.first_day(limit)
        limit.basis = limit.basis > workspace.basis and limit.basis or workspace.basis
    end
    return limit
end

-- Returns a table of lists by their numbers.
function limits.decode(packed_lists)
    return setmetatable({}, {
        __index = function(known, number)
            local bytes, list, blank, read = packed_lists[number], {}, LimitRow.blank, LimitRow.next
            local at = bytes == "" and -1 or 0
            while at >= 0 do
                local limit = blank()
                at = read(bytes, at, limit)
                limit.position = #list + 1
                list[limit.position] = limits.prepare(limit)
            end
            known[number] = list
            return list
        end,
    })
end

return limits
