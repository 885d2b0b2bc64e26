-- A subject's record: what it used today, what its calls in flight hold, and its buckets. Use and holds are counted
-- whether or not a limit asks for them, so that a limit which is added at noon already knows of them.
local clock = require("clock")

local subjects = {}

local read = SubjectRecord.read
local unused

-- Reads `bytes`, or false for a new subject, into the table `record`, as of today. The buckets are left for
-- buckets.decode. Raises an error for damaged bytes.
function subjects.decode(bytes, record)
    if not bytes then
        if not unused then
            local blank = SubjectRecord.blank()
            blank.format, blank.day = Schema.Format, clock.day
            unused = SubjectRecord.write(blank)
        end
        bytes = unused
    end
    record.bytes, record.buckets_at = bytes, read(bytes, 1, record)
    if record.format ~= Schema.Format then
        error("not a subject's record")
    end
    if record.day ~= clock.day then
        require("periods").roll_over(record)
    end
    return record
end

-- Adds to what today's calls in flight hold; a negative amount takes away.
function subjects.hold(record, calls, tokens, usd, estimate)
    calls = record.held_calls + calls
    record.seen_at = clock.now
    if calls > 0 then
        record.held_calls, record.held_tokens = calls, record.held_tokens + tokens
        record.held_usd, record.held_estimate = record.held_usd + usd, record.held_estimate + estimate
    else
        record.held_calls, record.held_tokens, record.held_usd, record.held_estimate = 0, 0, 0, 0
        record.older_holds = ""
    end
end

-- Adds to today's totals.
function subjects.book(record, requests, tokens, cached, usd)
    record.requests, record.tokens = record.requests + requests, record.tokens + tokens
    record.cached, record.usd = record.cached + cached, record.usd + usd
end

return subjects
