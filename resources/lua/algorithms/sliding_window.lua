-- At most the amount in any span of the period's length. Usage is counted in slices of a sixtieth of the
-- span, each of which expires a whole span after its end: never early, and at most one slice late.
-- The slices stay packed, the oldest first, since a call touches only the two ends.
local clock = require("clock")

local sliding_window = {read = SlidingWindow.read, pieces = SlidingWindow.pieces}

local SLICES = 60
local SLICE, SLICE_BYTES = Slice.Layout, Slice.Size
local CATCH_UP = 20000 -- A gateway's timer may be this late without the limit going unused.

local pack, unpack, sub = struct.pack, struct.unpack, string.sub

function sliding_window.start(bucket)
    bucket.total, bucket.due_at, bucket.slices = 0, 0, ""
end

local function interval(limit)
    return limit.span * (SLICES + 1) / SLICES / limit.amount
end

function sliding_window.taken(bucket, limit, calls)
    if limit.unit == Unit.Requests then
        local earliest, latest, gap = clock.now - CATCH_UP, clock.now + limit.span, interval(limit)
        local due_at = (bucket.due_at > earliest and bucket.due_at or earliest) + calls * (gap - gap % 1)
        bucket.due_at = due_at < latest and due_at or latest
    end
end

function sliding_window.until_turn(bucket, limit, calls_ahead)
    if limit.unit ~= Unit.Requests or limit.amount == 0 then
        return 0
    end
    return math.max(bucket.due_at - clock.now, -CATCH_UP) + math.floor(calls_ahead * interval(limit))
end

function sliding_window.used(bucket)
    local slices, at = bucket.slices, 1
    while at < #slices do
        local expiry, amount = unpack(SLICE, slices, at)
        if expiry > clock.now then
            break
        end
        bucket.total, at = bucket.total - amount, at + SLICE_BYTES
    end
    if at > 1 then
        bucket.slices = sub(slices, at)
    end
    return bucket.total
end

function sliding_window.charge(bucket, amount, admitted_at)
    local span, slices = bucket.span, bucket.slices
    local width = (span - span % SLICES) / SLICES
    local expiry = admitted_at - admitted_at % width + width + span
    if expiry <= clock.now then
        return false
    elseif amount == 0 then
        return true
    end
    local ends, found, counted = #slices, nil, 0 -- The slices up to `ends` expire no later than this call's.
    while ends > 0 do
        found, counted = unpack(SLICE, slices, ends - SLICE_BYTES + 1)
        if found <= expiry then
            break
        end
        ends = ends - SLICE_BYTES
    end
    local before = ends
    if found == expiry then
        before = ends - SLICE_BYTES
    else
        counted = 0
    end
    amount = amount > -counted and amount or -counted
    local slice = counted + amount > 0 and pack(SLICE, expiry, counted + amount) or ""
    if before == #slices then
        bucket.slices = slices .. slice
    elseif ends == #slices then
        bucket.slices = sub(slices, 1, before) .. slice
    else
        bucket.slices = sub(slices, 1, before) .. slice .. sub(slices, ends + 1)
    end
    bucket.total = bucket.total + amount
    return true
end

function sliding_window.wait(bucket, amount, capacity)
    local slices, total = bucket.slices, bucket.total
    if amount > total then
        local spans = math.ceil((amount - total) / capacity)
        local rest = amount - spans * capacity
        return spans * bucket.span + (rest > 0 and sliding_window.wait(bucket, rest, capacity) or 0)
    elseif amount == total then
        return unpack(SLICE, slices, #slices - SLICE_BYTES + 1) - clock.now
    end
    local expiry, freed, at = unpack(SLICE, slices, 1)
    while freed < amount do
        local more
        expiry, more, at = unpack(SLICE, slices, at)
        freed = freed + more
    end
    return expiry - clock.now
end

return sliding_window
