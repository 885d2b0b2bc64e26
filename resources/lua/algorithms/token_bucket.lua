-- Refills steadily, and holds up to its burst. It stores what is missing rather than what is there, so
-- that a change of amount forgets nothing and a new bucket is full.
local clock = require("clock")
local codes = require("codes")

local token_bucket = {}

local SPAN = codes.SPAN
-- CARRY is the fraction of a token that has come back, in parts of which SPAN make one.
local MISSING, CARRY, UPDATED_AT, RATE = codes.STATE, codes.STATE + 1, codes.STATE + 2, codes.STATE + 3

function token_bucket.start(bucket)
    bucket[MISSING], bucket[CARRY], bucket[UPDATED_AT], bucket[RATE] = 0, 0, clock.now, 0
end

-- What was taken at a higher rate comes back at that rate: lowering a limit must not turn a minute's
-- honest use into hours of debt.
function token_bucket.follow(bucket, limit)
    if limit.amount > bucket[RATE] then
        bucket[RATE] = limit.amount
    end
end

function token_bucket.taken(bucket, limit)
    bucket[RATE] = limit.amount
end

function token_bucket.used(bucket)
    local now = clock.now
    if now > bucket[UPDATED_AT] then
        local parts = (now - bucket[UPDATED_AT]) * bucket[RATE] + bucket[CARRY]
        if parts < bucket[MISSING] * bucket[SPAN] then
            bucket[MISSING] = bucket[MISSING] - math.floor(parts / bucket[SPAN])
            bucket[CARRY] = math.fmod(parts, bucket[SPAN])
        else
            bucket[MISSING], bucket[CARRY] = 0, 0
        end
    end
    bucket[UPDATED_AT] = now
    return bucket[MISSING]
end

function token_bucket.charge(bucket, amount)
    if bucket[MISSING] + amount > 0 then
        bucket[MISSING] = bucket[MISSING] + amount
    else
        bucket[MISSING], bucket[CARRY] = 0, 0
    end
    return true
end

function token_bucket.wait(bucket, amount)
    return math.ceil((amount * bucket[SPAN] - bucket[CARRY]) / bucket[RATE])
end

return token_bucket
