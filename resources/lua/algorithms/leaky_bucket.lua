-- Calls leave evenly spaced: it drains as a token bucket refills, and a call goes only when the one
-- before it has drained away. So a call's size is taken up front, and corrected when it settles.
local token_bucket = require("algorithms/token_bucket")

local leaky_bucket = {one_at_a_time = true}
for name, shared in pairs(token_bucket) do
    leaky_bucket[name] = shared
end

function leaky_bucket.charge(bucket, amount, admitted_at)
    -- Once a later call has left, the gap that this one did not need has passed.
    if amount > 0 or admitted_at == bucket.taken_at then
        token_bucket.charge(bucket, amount)
    end
    return true
end

return leaky_bucket
