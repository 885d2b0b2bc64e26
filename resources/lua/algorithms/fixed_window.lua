-- At most the amount in a window that the first call opens.
local clock = require("clock")

local fixed_window = {read = FixedWindow.read, pieces = FixedWindow.pieces}

function fixed_window.start(bucket)
    bucket.used, bucket.ends_at = 0, 0
end

function fixed_window.used(bucket)
    if bucket.ends_at <= clock.now then
        fixed_window.start(bucket)
    end
    return bucket.used
end

-- After the clock has stepped back, the window must still begin no later than each call that it admits.
function fixed_window.taken(bucket)
    bucket.ends_at = math.min(bucket.ends_at, clock.now + bucket.span)
end

function fixed_window.charge(bucket, amount, admitted_at)
    if bucket.ends_at == 0 and admitted_at == clock.now then
        bucket.ends_at = clock.now + bucket.span
    end
    local window_passed = admitted_at + bucket.span < bucket.ends_at and admitted_at < clock.now
    if bucket.ends_at == 0 or window_passed then
        return false
    end
    bucket.used = math.max(bucket.used + amount, 0)
    return true
end

function fixed_window.ends_at(bucket)
    return bucket.ends_at > 0 and bucket.ends_at or clock.now + bucket.span
end

function fixed_window.wait(bucket, amount, capacity)
    local later_windows = math.max(math.ceil((amount - math.max(bucket.used, capacity)) / math.max(capacity, 1)), 0)
    return fixed_window.ends_at(bucket) - clock.now + later_windows * bucket.span
end

return fixed_window
