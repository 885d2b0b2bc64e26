-- When a limit changes its algorithm, the new one starts with what the old one had counted.
local algorithms = require("algorithms")
local buckets = require("buckets")
local clock = require("clock")

-- Returns the limit's new bucket. The old one is at `position` of the record or, if it was a calendar's, may be no
-- more than a flag.
return function(record, limit, position)
    local old, was_calendar = position and record[position], buckets.was_calendar(record.calendars, limit)
    local bucket = buckets.add(record, limit, position)
    if was_calendar and limit.rules.charge then
        record.calendars = record.calendars - limit.calendar_flag
    end
    if not old and not was_calendar then
        return bucket
    end
    local used = buckets.used(algorithms[old and old.algorithm or Algorithm.Calendar], old or limit, record)
    if used > 0 and limit.rules.charge then
        limit.rules.charge(bucket, used, clock.now)
    end
    bucket.taken_at = old and old.algorithm ~= Algorithm.Calendar and old.taken_at or clock.now
    if old then
        bucket.granted, bucket.grant_ends_at = old.granted, old.grant_ends_at
    end
    record.was_handed_over = true
    return bucket
end
