-- At most the amount in each day, week or month of the policy's time zone. It keeps no count of its own
-- but reads the ledger's, so a budget and the bill cannot disagree, and a budget added at noon counts
-- the morning.
local clock = require("clock")
local codes = require("codes")
local ledger = require("ledger")

local calendar = {}

local UNIT, MODEL, COUNTS_CACHED, SPAN = codes.UNIT, codes.MODEL, codes.COUNTS_CACHED, codes.SPAN
-- What an operator's reset has set aside of one period's total.
local FORGIVEN, FORGIVEN_IN = codes.STATE, codes.STATE + 1

local total = ledger.total

function calendar.used(bucket, subject)
    local periods = clock.periods[bucket[SPAN]]
    local used = total(periods, subject, bucket[UNIT], bucket[MODEL], bucket[COUNTS_CACHED])
    return bucket[FORGIVEN_IN] == periods[1] and math.max(used - bucket[FORGIVEN], 0) or used
end

function calendar.refill(bucket, subject)
    bucket[FORGIVEN], bucket[FORGIVEN_IN] = 0, clock.periods[bucket[SPAN]][1]
    bucket[FORGIVEN] = calendar.used(bucket, subject)
end

function calendar.forgive(bucket, amount, day)
    if bucket[FORGIVEN_IN] and day >= bucket[FORGIVEN_IN] then
        bucket[FORGIVEN] = bucket[FORGIVEN] + amount
    end
end

function calendar.ends_at(bucket)
    return clock.periods[bucket[SPAN]].ends_at
end

function calendar.began_at(bucket)
    return clock.periods[bucket[SPAN]].began_at
end

function calendar.wait(bucket)
    return calendar.ends_at(bucket) - clock.now
end

return calendar
