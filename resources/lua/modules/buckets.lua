-- What all algorithms share. A bucket has `used`, which its algorithm frees over time, and `held`, which
-- calls in flight have set aside; a call fits if those two and its need are within the capacity.
--
-- An algorithm has
--   read, pieces                         the codec of its bucket, from the schema
--   used(bucket, requests, tokens, cached, usd, past)
--                                        lets time pass, and returns what is used now; the others are the record's
--   wait(bucket, amount, capacity)       microseconds until that much is free again; for more than is used, as
--                                        if the rest were taken as soon as it could be
--   start(bucket)                        makes a full bucket, if it has any fields of its own
-- and, if it keeps a count of its own,
--   charge(bucket, amount, admitted_at)  returns false if that moment no longer counts
--   follow(bucket, limit)                optional: takes note of the limit's amount
--   taken(bucket, limit, calls)          optional: takes note of calls that are admitted
--   until_turn(bucket, limit, ahead)     optional: microseconds until a call would go if all went evenly spaced
-- It may also have
--   one_at_a_time                        a call goes only when nothing is used, and is charged up front
--   refill(bucket, record)               makes the bucket full, if start() cannot
--   forgive(bucket, amount, day)         takes note of a correction to a call that a refill has covered
--   first_day, began_at, ends_at         of a bucket's current period
--
-- An algorithm without a count of its own has a bucket only once there is a grant or the like to keep. Until then
-- its functions are given the limit in the bucket's place.
local algorithms = require("algorithms")
local clock = require("clock")

local buckets = {}

local byte = string.byte

-- The algorithm's own fields fit in without the table growing.
local function blank()
    return {
        algorithm = 0, head = false, taken_at = 0, id = "", unit = 0, counts_cached = true, span = 0, refilled_at = 0,
        granted = 0, grant_ends_at = 0, would_refuse = 0,
    }
end

-- Puts the buckets in `record.bytes` at record[1] to record[record.bucket_count], in the tables that are there
-- already. Raises an error for damaged bytes.
function buckets.decode(record)
    local bytes, at = record.bytes, record.buckets_at
    for index = 1, record.bucket_count do
        local bucket, rules = record[index], algorithms[byte(bytes, at)]
        if not bucket then
            bucket = blank()
            record[index] = bucket
        end
        local known = bucket.head
        at = rules.read(bytes, at, bucket)
        if bucket.head ~= known then
            BucketHead.next(bucket.head, 0, bucket)
        end
    end
    if at ~= #bytes + 1 then
        error("not a subject's record")
    end
end

-- Returns the bytes of the record's buckets, in three pieces for the caller to join. A bucket whose BucketHead has
-- changed must have a `head` of false.
function buckets.encode(record)
    local earlier, last, tail = "", "", ""
    for index = 1, record.bucket_count do
        local bucket = record[index]
        if not bucket.head then
            bucket.head = BucketHead.encode(bucket)
        end
        if index > 1 then
            earlier = earlier .. last .. tail
        end
        last, tail = algorithms[bucket.algorithm].pieces(bucket)
    end
    return earlier, last, tail
end

-- As SubjectRecord's `charges_endings`.
function buckets.charge_endings(record)
    for index = 1, record.bucket_count do
        if algorithms[record[index].algorithm].charge and record[index].unit ~= Unit.Requests then
            return true
        end
    end
    return false
end

-- Gives the record a full bucket for the limit, at `index` or else after its others.
function buckets.add(record, limit, index)
    local bucket = blank()
    bucket.algorithm, bucket.id, bucket.unit, bucket.span = limit.algorithm, limit.id, limit.unit, limit.span
    bucket.counts_cached = limit.counts_cached
    if limit.rules.start then
        limit.rules.start(bucket)
    end
    if not index then
        index = record.bucket_count + 1
        record.bucket_count = index
    end
    record[index] = bucket
    return bucket
end

-- Whether a record of this basis has counted every call of the calendar limit's period, or has taken the rest from
-- the ledger.
function buckets.has_basis(basis, limit)
    return basis >= limit.basis or (basis ~= Schema.NoBasis and limit.basis < limit.rules.began_at(limit))
end

-- Whether, by a record's `calendars`, the limit's bucket has been a calendar's.
function buckets.was_calendar(calendars, limit)
    local flag = limit.calendar_flag
    return flag > 0 and calendars % (flag + flag) >= flag
end

function buckets.with_calendar(calendars, limit)
    local flag = limit.calendar_flag
    return flag > 0 and calendars % (flag + flag) < flag and calendars + flag or calendars
end

-- Has a bucket take note of its limit as it is now, and returns the capacity.
function buckets.follow(bucket, limit)
    local follow = limit.rules.follow
    if bucket.counts_cached ~= limit.counts_cached then
        bucket.counts_cached, bucket.head = limit.counts_cached, false
    end
    if follow then
        follow(bucket, limit)
    end
    return bucket.granted > 0 and limit.capacity + require("grants").left(bucket) or limit.capacity
end

function buckets.used(rules, bucket, record)
    return rules.used(bucket, record.requests, record.tokens, record.cached, record.usd, record.past)
end

-- Returns the limit's bucket as of now, what is used of it, what is held, and its capacity.
function buckets.open(record, limit)
    local rules, capacity, id = limit.rules, limit.capacity, limit.id
    local bucket, position
    for index = 1, record.bucket_count do
        if record[index].id == id then
            bucket, position = record[index], index
        end
    end
    if bucket and bucket.algorithm ~= limit.algorithm or not bucket and rules.charge then
        local has_past = bucket or record.calendars > 0
        bucket = has_past and require("handover")(record, limit, position) or buckets.add(record, limit)
    end
    if bucket then
        capacity = buckets.follow(bucket, limit)
    else
        bucket = limit
    end

    local used = rules.used(bucket, record.requests, record.tokens, record.cached, record.usd, record.past)
    local held_as = limit.held_as
    if not held_as then
        return bucket, used, 0, capacity
    end
    local held = record[held_as]
    if record.older_holds ~= "" and limit.first_day then
        held = held - require("periods").held_before(record, held_as, limit.first_day)
    end
    if limit.unit == Unit.Requests then
        -- A request in flight counts however it ends, so nobody should wait for it to be given back.
        return bucket, used + held, 0, capacity
    end
    return bucket, used, held, capacity
end

-- Microseconds until `amount` of what is used has been freed.
function buckets.wait(bucket, limit, amount, capacity)
    if amount <= 0 then
        return 0
    end
    local wait = limit.rules.wait(bucket, amount, capacity)
    return wait < 400 * Time.Day and wait or 400 * Time.Day -- With an amount of zero, a token bucket never refills.
end

-- The share spent, if the limit is an enforced budget for all models, and else 0.
function buckets.share_spent(limit, used, capacity)
    return limit.is_overall_budget and (used < capacity and used / capacity or 1) or 0
end

-- Admits so many calls to a bucket that keeps a count. Requests are charged at once, while tokens and money are held
-- until a call settles.
function buckets.take(bucket, limit, calls, amount)
    local rules, now = limit.rules, clock.now
    -- A call is charged only if it is no younger than the last taking, so that must not follow a clock that steps back.
    if now > bucket.taken_at then
        bucket.taken_at = now
    end
    if rules.taken then
        rules.taken(bucket, limit, calls)
    end
    amount = limit.held_as and 0 or amount
    rules.charge(bucket, bucket.granted > 0 and require("grants").draw(bucket, amount) or amount, now)
end

-- A bill in the unit of a bucket, where no bill counts for nothing.
local function billed(bucket, bill)
    if not bill then
        return 0
    elseif bucket.unit == Unit.Tokens then
        return bill.input + bill.output - (bucket.counts_cached and 0 or bill.cached)
    end
    return bucket.unit == Unit.Usd and bill.usd or 1
end
buckets.billed = billed

-- Charges a bucket for a call's bill, less an earlier bill that it replaces. Without a bill the call is undone.
function buckets.settle(bucket, hold, bill, earlier_bill)
    local rules, unit = algorithms[bucket.algorithm], bucket.unit
    if not rules.charge or bucket.taken_at < hold.admitted_at then
        return
    end
    local set_aside = unit == Unit.Tokens and hold.tokens or unit == Unit.Usd and hold.most_usd or 1
    local charged = (unit == Unit.Requests or rules.one_at_a_time) and set_aside or 0
    if earlier_bill then
        charged = billed(bucket, earlier_bill)
    end
    local due = billed(bucket, bill)
    if due ~= charged then
        rules.used(bucket)
        local uncovered = bucket.granted > 0 and require("grants").draw(bucket, due - charged) or due - charged
        if not rules.charge(bucket, uncovered, hold.admitted_at) and due > set_aside and uncovered > 0 then
            -- The call's own window has passed, so what it used beyond its hold is a debt on this one.
            rules.charge(bucket, math.min(due - set_aside, uncovered), clock.now)
        end
    end
end

return buckets
