-- The lists of limits that the caller sent. Each is decoded when it is first used.
local algorithms = require("algorithms")
local workspace = require("workspace")

local limits = {}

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

-- Returns a table of lists by their numbers. They have LimitRows, unless they are `of_records`.
function limits.decode(packed_lists, of_records)
    local blank = of_records and RecordLimit.blank or LimitRow.blank
    local read = of_records and RecordLimit.next or LimitRow.next
    return setmetatable({}, {
        __index = function(known, number)
            local bytes, list = packed_lists[number], {}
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
