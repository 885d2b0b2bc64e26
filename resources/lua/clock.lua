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
    local from, before
    from, before, clock.day, clock.day_began, clock.day_ends, clock.week, clock.week_began, clock.week_ends,
        clock.month, clock.month_began, clock.month_ends = unpack(frame)
    clock.just_today, clock.just_this_month = {clock.day}, {clock.month}
    return from <= clock.now and clock.now < before
end

return clock
