-- Refills steadily, and holds up to its burst. It stores what is missing rather than what is there, so
-- that a change of amount forgets nothing and a new bucket is full.
local clock = require("clock")

local token_bucket = {read = TokenBucket.read, pieces = TokenBucket.pieces}

function token_bucket.start(bucket)
    bucket.missing, bucket.carry, bucket.updated_at, bucket.rate = 0, 0, clock.now, 0
end

-- What was taken at a higher rate comes back at that rate: lowering a limit must not turn a minute's
-- honest use into hours of debt.
function token_bucket.follow(bucket, limit)
    if limit.amount > bucket.rate then
        bucket.rate = limit.amount
    end
end

function token_bucket.taken(bucket, limit)
    bucket.rate = limit.amount
end

function token_bucket.used(bucket)
    local now = clock.now
    if now > bucket.updated_at then
        local parts = (now - bucket.updated_at) * bucket.rate + bucket.carry
        if parts < bucket.missing * bucket.span then
            bucket.missing = bucket.missing - math.floor(parts / bucket.span)
            bucket.carry = math.fmod(parts, bucket.span)
        else
            bucket.missing, bucket.carry = 0, 0
        end
    end
    bucket.updated_at = now
    return bucket.missing
end

function token_bucket.charge(bucket, amount)
    if bucket.missing + amount > 0 then
        bucket.missing = bucket.missing + amount
    else
        bucket.missing, bucket.carry = 0, 0
    end
    return true
end

function token_bucket.wait(bucket, amount)
    return math.ceil((amount * bucket.span - bucket.carry) / bucket.rate)
end

return token_bucket
