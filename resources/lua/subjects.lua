-- One record for each subject: its buckets, and what its calls in flight hold. Holds are counted whether
-- or not a limit asks for them, so that a limit added in mid-flight already knows of them.
local clock = require("clock")
local codes = require("codes")
local store = require("store")

local subjects = {}

local SEEN_AT, GIVEN_PLAN, HELD, BUCKETS, TICKETS, ADAPTATION = 1, 2, 3, 4, 5, 6
local MODEL, DAY, CALLS, TOKENS, USD, USD_ESTIMATE = 1, 2, 3, 4, 5, 6

local known = {}

local function record_of(subject)
    local record = known[subject]
    if not record then
        record = store.get("subjects", subject) or {0, false, {}, {}, false, false}
        known[subject] = record
    end
    return record
end

function subjects.buckets(subject)
    return record_of(subject)[BUCKETS]
end

-- The plan that a service key last gave for a user, or false.
function subjects.given_plan(subject)
    return record_of(subject)[GIVEN_PLAN]
end

function subjects.set_given_plan(subject, plan)
    record_of(subject)[GIVEN_PLAN] = plan
end

function subjects.save(subject)
    store.put("subjects", subject, record_of(subject))
end

-- Saves it, and keeps the sweep from retiring it.
function subjects.touch(subject)
    record_of(subject)[SEEN_AT] = clock.now
    subjects.save(subject)
end

-- By name; false if no call waits for any of its buckets.
function subjects.tickets(subject)
    return record_of(subject)[TICKETS]
end

function subjects.set_tickets(subject, tickets)
    record_of(subject)[TICKETS] = tickets
    subjects.touch(subject)
end

-- What is known of a model's relay, or false.
function subjects.adaptation(subject)
    return record_of(subject)[ADAPTATION]
end

function subjects.set_adaptation(subject, adaptation)
    record_of(subject)[ADAPTATION] = adaptation
    return adaptation
end

-- When it last had a call in flight.
function subjects.idle_since(subject)
    local record = record_of(subject)
    return #record[HELD] > 0 and clock.now or record[SEEN_AT]
end

-- Adds what a call holds or, with a sign of -1, takes it away. The record is then saved, with whatever
-- else this run changes in it.
function subjects.hold(subject, call, sign)
    local record = record_of(subject)
    record[SEEN_AT] = clock.now
    store.put("subjects", subject, record)

    local rows = record[HELD]
    local index = 1
    while rows[index] and (rows[index][MODEL] ~= call.model or rows[index][DAY] ~= call.day) do
        index = index + 1
    end
    local row = rows[index] or {call.model, call.day, 0, 0, 0, 0}
    rows[index] = row
    row[CALLS] = row[CALLS] + sign
    row[TOKENS] = row[TOKENS] + sign * (call.input + call.output)
    row[USD] = row[USD] + sign * call.usd
    row[USD_ESTIMATE] = row[USD_ESTIMATE] + sign * call.usd_estimate
    if row[CALLS] <= 0 then
        table.remove(rows, index)
    end
end

-- What calls admitted on or after `first_day` hold, in the unit and on the model of `limit`.
function subjects.held(subject, limit, first_day)
    local field = CALLS
    if limit.unit == codes.TOKENS then
        field = TOKENS
    elseif limit.unit == codes.USD then
        field = limit.holds_estimate and USD_ESTIMATE or USD
    end
    local sum, rows = 0, record_of(subject)[HELD]
    for index = 1, #rows do
        local row = rows[index]
        if (not limit.model or row[MODEL] == limit.model) and (not first_day or row[DAY] >= first_day) then
            sum = sum + row[field]
        end
    end
    return sum
end

return subjects
