-- The one reading of the time that a run works with, in microseconds, and the calendar around it.
local codes = require("codes")

local clock = {}

-- `given` is a time of the caller's own, which only tests, replays and the Demo's history have.
function clock.start(given)
    if given then
        clock.now = given
    else
        local time = redis.call("TIME")
        clock.now = time[1] * codes.MICROS_PER_SECOND + time[2]
    end
end

-- Lua knows no time zones, so the caller works out the calendar and the scheduled amounts for one
-- minute. Returns false if that is not the minute that this clock is in.
function clock.enter(frame)
    local from, before, day, day_began, day_ends, week, week_began, week_ends, month, month_began, month_ends =
        unpack(frame)
    clock.day, clock.day_ends, clock.month, clock.month_ends = day, day_ends, month, month_ends
    -- By a limit's span: the ledger's periods that make it up so far. A month's name sorts just before that of
    -- its first day.
    clock.periods = {
        [codes.MICROS_PER_DAY] = {day, began_at = day_began, ends_at = day_ends},
        [7 * codes.MICROS_PER_DAY] = week,
        [30 * codes.MICROS_PER_DAY] = {month, began_at = month_began, ends_at = month_ends},
    }
    week.began_at, week.ends_at = week_began, week_ends
    return from <= clock.now and clock.now < before
end

return clock
