-- At most the amount in each day, week or month of the policy's time zone. It keeps no count of its own
-- but reads the ledger's, so a budget and the bill cannot disagree, and a budget added at noon counts
-- the morning.
local clock = require("clock")
local codes = require("codes")
local ledger = require("ledger")

local calendar = {}

-- What an operator's reset has set aside of one period's total.
local FORGIVEN, FORGIVEN_IN = codes.STATE, codes.STATE + 1

-- The ledger's periods that make up this one so far, when it ends, and when it began.
local function period_of(bucket)
    local days = bucket[codes.SPAN] / codes.MICROS_PER_DAY
    if days == 1 then
        return clock.just_today, clock.day_ends, clock.day_began
    elseif days == 7 then
        return clock.week, clock.week_ends, clock.week_began
    end
    return clock.just_this_month, clock.month_ends, clock.month_began
end

-- A month's name sorts just before that of its first day.
function calendar.first_day(bucket)
    return period_of(bucket)[1]
end

local function total(bucket, subject)
    local unit, model, counts_cached = bucket[codes.UNIT], bucket[codes.MODEL], bucket[codes.COUNTS_CACHED]
    local sum, periods = 0, period_of(bucket)
    for index = 1, #periods do
        sum = sum + ledger.total(periods[index], subject, unit, model, counts_cached)
    end
    return sum
end

function calendar.used(bucket, subject)
    local forgiven = bucket[FORGIVEN_IN] == calendar.first_day(bucket) and bucket[FORGIVEN] or 0
    return math.max(total(bucket, subject) - forgiven, 0)
end

function calendar.refill(bucket, subject)
    bucket[FORGIVEN], bucket[FORGIVEN_IN] = total(bucket, subject), calendar.first_day(bucket)
end

function calendar.forgive(bucket, amount, day)
    if bucket[FORGIVEN_IN] and day >= bucket[FORGIVEN_IN] then
        bucket[FORGIVEN] = bucket[FORGIVEN] + amount
    end
end

function calendar.ends_at(bucket)
    return (select(2, period_of(bucket)))
end

function calendar.began_at(bucket)
    return (select(3, period_of(bucket)))
end

function calendar.wait(bucket)
    return calendar.ends_at(bucket) - clock.now
end

return calendar
