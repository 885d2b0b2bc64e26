-- Calls leave evenly spaced: it drains as a token bucket refills, and a call goes only when the one
-- before it has drained away. So a call's size is taken up front, and corrected when it settles.
local codes = require("codes")
local token_bucket = require("algorithms/token_bucket")

local leaky_bucket = {
    one_at_a_time = true,
    start = token_bucket.start,
    follow = token_bucket.follow,
    taken = token_bucket.taken,
    used = token_bucket.used,
    wait = token_bucket.wait,
}

function leaky_bucket.charge(bucket, amount, admitted_at)
    -- Once a later call has left, the gap that this one did not need has passed.
    if amount > 0 or admitted_at == bucket[codes.TAKEN_AT] then
        token_bucket.charge(bucket, amount)
    end
    return true
end

return leaky_bucket
