-- The one reading of the time that a run works with, in microseconds, and the fields of its Frame.
local clock = Frame.blank()

-- `given` is a time of the caller's own, which only tests, replays and the Demo's history have.
function clock.start(given)
    if given then
        clock.now = given
    else
        local time = redis.call("TIME")
        clock.now = time[1] * Time.Second + time[2]
    end
end

-- Lua knows no time zones, so the caller works out the calendar and the scheduled amounts for one
-- minute. Returns false if Redis's clock is in another minute.
function clock.enter(frame)
    Frame.next(frame, 0, clock)
    return clock.from <= clock.now and clock.now < clock.before
end

return clock
