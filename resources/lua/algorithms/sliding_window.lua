-- At most the amount in any span of the period's length. Usage is counted in slices of a sixtieth of the
-- span, each of which expires a whole span after its end: never early, and at most one slice late.
local clock = require("clock")
local codes = require("codes")

local sliding_window = {}

local SLICES = 60
-- DUE_AT is when the next request would go if all went evenly spaced. From FIRST_SLICE on, there are pairs of
-- expiry and amount, the oldest first.
local TOTAL, DUE_AT, FIRST_SLICE = codes.STATE, codes.STATE + 1, codes.STATE + 2
local CATCH_UP = 20000 -- A gateway's timer may be this late without the limit going unused.

function sliding_window.start(bucket)
    bucket[TOTAL], bucket[DUE_AT] = 0, 0
end

local function interval(limit)
    return limit.span * (SLICES + 1) / SLICES / limit.amount
end

function sliding_window.taken(bucket, limit)
    if limit.unit == codes.REQUESTS then
        local earliest, latest = clock.now - CATCH_UP, clock.now + limit.span
        local due_at = (bucket[DUE_AT] > earliest and bucket[DUE_AT] or earliest) + interval(limit)
        bucket[DUE_AT] = due_at < latest and due_at - due_at % 1 or latest
    end
end

function sliding_window.until_turn(bucket, limit, calls_ahead)
    if limit.unit ~= codes.REQUESTS or limit.amount == 0 then
        return 0
    end
    return math.max(bucket[DUE_AT] - clock.now, -CATCH_UP) + math.floor(calls_ahead * interval(limit))
end

function sliding_window.used(bucket)
    while bucket[FIRST_SLICE] and bucket[FIRST_SLICE] <= clock.now do
        table.remove(bucket, FIRST_SLICE)
        bucket[TOTAL] = bucket[TOTAL] - table.remove(bucket, FIRST_SLICE)
    end
    return bucket[TOTAL]
end

function sliding_window.charge(bucket, amount, admitted_at)
    local span = bucket[codes.SPAN]
    local width = (span - span % SLICES) / SLICES
    local expiry = admitted_at - math.fmod(admitted_at, width) + width + span
    if expiry <= clock.now then
        return false
    end
    local slice = #bucket - 1
    while slice >= FIRST_SLICE and bucket[slice] > expiry do
        slice = slice - 2
    end
    if slice >= FIRST_SLICE and bucket[slice] == expiry then
        amount = math.max(amount, -bucket[slice + 1])
        bucket[slice + 1] = bucket[slice + 1] + amount
        bucket[TOTAL] = bucket[TOTAL] + amount
    elseif amount > 0 then
        table.insert(bucket, slice + 2, expiry)
        table.insert(bucket, slice + 3, amount)
        bucket[TOTAL] = bucket[TOTAL] + amount
    end
    return true
end

function sliding_window.wait(bucket, amount, capacity)
    if amount > bucket[TOTAL] then
        local spans = math.ceil((amount - bucket[TOTAL]) / capacity)
        local rest = amount - spans * capacity
        return spans * bucket[codes.SPAN] + (rest > 0 and sliding_window.wait(bucket, rest, capacity) or 0)
    end
    local slice, freed = FIRST_SLICE, bucket[FIRST_SLICE + 1]
    while freed < amount do
        slice = slice + 2
        freed = freed + bucket[slice + 1]
    end
    return bucket[slice] - clock.now
end

return sliding_window
