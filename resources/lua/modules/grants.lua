-- What an operator has added to a bucket's capacity for a while.
local clock = require("clock")

local grants = {}

function grants.left(bucket)
    return bucket.grant_ends_at > clock.now and bucket.granted or 0
end

-- A grant is spent first, so that its end leaves no debt behind. Returns the part of `amount` that it does not cover.
function grants.draw(bucket, amount)
    local covered = math.max(math.min(grants.left(bucket), amount), 0)
    bucket.granted, bucket.head = bucket.granted - covered, false
    return amount - covered
end

-- A grant lasts until the period ends or, where periods have no ends, for the length of one.
function grants.add(bucket, rules, amount)
    bucket.granted = grants.left(bucket) + amount
    bucket.grant_ends_at = rules.ends_at and rules.ends_at(bucket) or clock.now + bucket.span
    return bucket.grant_ends_at
end

return grants
