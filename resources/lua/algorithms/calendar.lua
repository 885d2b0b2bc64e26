-- At most the amount in each day, week or month of the policy's time zone. It keeps no count of its own
-- but reads the ledger's, so a budget and the bill cannot disagree, and a budget added at noon counts
-- the morning.
local clock = require("clock")
local codes = require("codes")
local ledger = require("ledger")

local calendar = {}

-- The ledger's periods that make up this one so far, and when it ends.
local function period_of(bucket)
    local days = bucket[codes.SPAN] / codes.MICROS_PER_DAY
    if days == 1 then
        return clock.just_today, clock.day_ends
    elseif days == 7 then
        return clock.week, clock.week_ends
    end
    return clock.just_this_month, clock.month_ends
end

-- A month's name sorts just before that of its first day.
function calendar.first_day(bucket)
    return period_of(bucket)[1]
end

function calendar.used(bucket, subject)
    local unit, model, counts_cached = bucket[codes.UNIT], bucket[codes.MODEL], bucket[codes.COUNTS_CACHED]
    local sum, periods = 0, period_of(bucket)
    for index = 1, #periods do
        sum = sum + ledger.total(periods[index], subject, unit, model, counts_cached)
    end
    return sum
end

function calendar.wait(bucket)
    local _, ends_at = period_of(bucket)
    return ends_at - clock.now
end

return calendar
