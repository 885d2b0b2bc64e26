-- The parts of a subject's record that concern other days than today.
local clock = require("clock")
local subjects = require("subjects")
local workspace = require("workspace")

local periods = {}

local TODAY = {"requests", "tokens", "cached", "usd"}
local WEEK = {"week_requests", "week_tokens", "week_cached", "week_usd"}
local MONTH = {"month_requests", "month_tokens", "month_cached", "month_usd"}
local UNCONFIRMED = {"day_unconfirmed", "week_unconfirmed", "month_unconfirmed"}
local HELD = {"held_calls", "held_tokens", "held_usd", "held_estimate"}
local NOTHING = PastTotals.write(PastTotals.blank())

local function read_past(record)
    local past = PastTotals.blank()
    if record.past ~= "" then
        PastTotals.read(record.past, 1, past)
    end
    return past
end

local function write_past(record, past)
    local bytes = PastTotals.write(past)
    record.past = bytes ~= NOTHING and bytes or ""
end

-- By the day of their admission, what the calls of other days hold. The record's own figures include these.
local function read_older_holds(record)
    local days = {}
    local at = 1
    while at <= #record.older_holds do
        local held = {}
        at = OlderHolds.read(record.older_holds, at, held)
        days[held.day] = held
    end
    return days
end

local function write_older_holds(record, days)
    local bytes = ""
    for day, held in pairs(days) do
        bytes = held.held_calls > 0 and day ~= clock.day and bytes .. OlderHolds.write(held) or bytes
    end
    record.older_holds = bytes
end

local function age_holds(record)
    local days, held = read_older_holds(record), {day = record.day}
    for _, field in ipairs(HELD) do
        held[field] = record[field]
        for _, older in pairs(days) do
            held[field] = held[field] - older[field]
        end
    end
    days[record.day] = held
    write_older_holds(record, days)
end

-- Brings a record from its own day to today.
function periods.roll_over(record)
    local past, day = read_past(record), record.day
    for index, field in ipairs(TODAY) do
        past[WEEK[index]] = day >= clock.week and past[WEEK[index]] + record[field] or 0
        past[MONTH[index]] = day >= clock.month and past[MONTH[index]] + record[field] or 0
        record[field] = 0
    end
    past.day_unconfirmed = 0
    past.week_unconfirmed = day >= clock.week and past.week_unconfirmed or 0
    past.month_unconfirmed = day >= clock.month and past.month_unconfirmed or 0
    -- After the clock has stepped back over midnight, only the ledger knows what a day has used so far.
    if day > clock.day or past.farthest_day >= clock.day then
        record.basis, past.farthest_day = Schema.NoBasis, math.max(past.farthest_day, day)
    end
    write_past(record, past)
    if record.held_calls > 0 then
        age_holds(record)
    end
    record.day = clock.day
end

-- As subjects.hold, for calls that were admitted on any day.
function periods.hold(record, day, calls, tokens, usd, estimate)
    subjects.hold(record, calls, tokens, usd, estimate)
    if day ~= clock.day and record.held_calls > 0 then
        local days, held = read_older_holds(record), {calls, tokens, usd, estimate}
        days[day] = days[day] or {day = day}
        for index, field in ipairs(HELD) do
            days[day][field] = (days[day][field] or 0) + held[index]
        end
        write_older_holds(record, days)
    end
end

-- What calls that were admitted before `first_day` hold. They will be booked to their own period.
function periods.held_before(record, field, first_day)
    local sum = 0
    for day, held in pairs(read_older_holds(record)) do
        sum = day < first_day and sum + held[field] or sum
    end
    return sum
end

-- As subjects.book, for a call that was admitted on any day, and whose cost may be unconfirmed.
function periods.book(record, day, unconfirmed, requests, tokens, cached, usd)
    if day == clock.day then
        subjects.book(record, requests, tokens, cached, usd)
        if unconfirmed == 0 then
            return
        end
    end
    local past, used = read_past(record), {requests, tokens, cached, usd}
    for index = 1, day < clock.day and #TODAY or 0 do
        past[WEEK[index]] = past[WEEK[index]] + (day >= clock.week and used[index] or 0)
        past[MONTH[index]] = past[MONTH[index]] + (day >= clock.month and used[index] or 0)
    end
    for index, first_day in ipairs({clock.day, clock.week, clock.month}) do
        past[UNCONFIRMED[index]] = past[UNCONFIRMED[index]] + (day >= first_day and unconfirmed or 0)
    end
    write_past(record, past)
end

function periods.unconfirmed(record, first_day)
    return read_past(record)[UNCONFIRMED[first_day == clock.day and 1 or first_day == clock.week and 2 or 3]]
end

function periods.is_unused(record)
    local past = read_past(record)
    return record.requests + past.week_requests + past.month_requests == 0
end

-- The record's totals, in the form in which an opening corrects them.
function periods.totals(record)
    local totals = read_past(record)
    for _, field in ipairs(TODAY) do
        totals[field] = record[field]
    end
    totals.day, totals.basis = record.day, record.basis
    return totals
end

-- Adds what the ledger has and the record lacks, unless another run has done so since the two were compared.
function periods.open(record, missing)
    if missing.basis ~= record.basis or missing.day ~= record.day then
        return
    end
    subjects.book(record, missing.requests, missing.tokens, missing.cached, missing.usd)
    local past = read_past(record)
    for _, fields in ipairs({WEEK, MONTH, UNCONFIRMED}) do
        for _, field in ipairs(fields) do
            past[field] = past[field] + missing[field]
        end
    end
    write_past(record, past)
    record.basis, record.was_opened = math.max(workspace.stamp, workspace.basis), true
end

return periods
