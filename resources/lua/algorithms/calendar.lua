-- At most the amount in each day, week or month of the policy's time zone. It keeps no count of its own, but reads
-- the subject's totals, so a budget that is added at noon counts the morning.
local clock = require("clock")

local calendar = {}

-- Few calendar limits ever have a bucket, so its codec is loaded when one does.
function calendar.read(bytes, at, bucket)
    return CalendarBucket.read(bytes, at, bucket)
end

function calendar.pieces(bucket)
    return CalendarBucket.pieces(bucket)
end

function calendar.start(bucket)
    bucket.forgiven, bucket.forgiven_in = 0, 0
end

local function by_span(bucket, day, week, month)
    return bucket.span == Time.Day and day or bucket.span == 7 * Time.Day and week or month
end

function calendar.first_day(bucket)
    return by_span(bucket, clock.day, clock.week, clock.month)
end

function calendar.began_at(bucket)
    return by_span(bucket, clock.day_began, clock.week_began, clock.month_began)
end

function calendar.ends_at(bucket)
    return by_span(bucket, clock.day_ends, clock.week_ends, clock.month_ends)
end

function calendar.used(bucket, requests, tokens, cached, usd, past)
    if past ~= "" and bucket.span ~= Time.Day then
        local week_requests, week_tokens, week_cached, week_usd, month_requests, month_tokens, month_cached, month_usd,
            _, _, _, _ = PastTotals.unpack(past)
        if bucket.span == 7 * Time.Day then
            requests, tokens, cached, usd = requests + week_requests, tokens + week_tokens, cached + week_cached,
                usd + week_usd
        else
            requests, tokens, cached, usd = requests + month_requests, tokens + month_tokens, cached + month_cached,
                usd + month_usd
        end
    end
    local unit = bucket.unit
    local used = unit == Unit.Usd and usd or unit == Unit.Requests and requests
        or bucket.counts_cached and tokens or tokens - cached
    if bucket.forgiven_in and bucket.forgiven_in == calendar.first_day(bucket) then
        return math.max(used - bucket.forgiven, 0)
    end
    return used
end

function calendar.refill(bucket, record)
    bucket.forgiven, bucket.forgiven_in = 0, calendar.first_day(bucket)
    bucket.forgiven = calendar.used(bucket, record.requests, record.tokens, record.cached, record.usd, record.past)
end

function calendar.forgive(bucket, amount, day)
    if bucket.forgiven_in > 0 and day >= bucket.forgiven_in then
        bucket.forgiven = bucket.forgiven + amount
    end
end

function calendar.wait(bucket)
    return calendar.ends_at(bucket) - clock.now
end

return calendar
