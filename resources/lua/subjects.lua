-- One record for each subject: its buckets, and what its calls in flight hold. Holds are counted whether
-- or not a limit asks for them, so that a limit added in mid-flight already knows of them.
local clock = require("clock")
local codes = require("codes")
local store = require("store")

local subjects = {}

local SEEN_AT, GIVEN_PLAN, HELD, TICKETS, ADAPTATION = 1, 2, 3, codes.TICKETS, 6
local MODEL, DAY, CALLS, TOKENS, USD, USD_ESTIMATE = 1, 2, 3, 4, 5, 6

local unsaved = store.unsaved("subjects")
local records = store.cache(function(subject)
    return store.get("subjects", subject) or store.remember("subjects", subject, {0, false, {}, {}, false, false})
end)

subjects.records = records

function subjects.retire(subject)
    records[subject] = nil
    store.put("subjects", subject, false)
end

-- The plan that a service key last gave for a user, or false.
function subjects.given_plan(subject)
    return records[subject][GIVEN_PLAN]
end

function subjects.set_given_plan(subject, plan)
    records[subject][GIVEN_PLAN] = plan
end

function subjects.save(subject)
    unsaved[subject] = true
end

-- Saves it, and keeps the sweep from retiring it.
function subjects.touch(subject)
    records[subject][SEEN_AT] = clock.now
    subjects.save(subject)
end

-- By name; false if no call waits for any of its buckets.
function subjects.set_tickets(subject, tickets)
    records[subject][TICKETS] = tickets
    subjects.touch(subject)
end

-- What is known of a model's relay, or false.
function subjects.adaptation(subject)
    return records[subject][ADAPTATION]
end

function subjects.set_adaptation(subject, adaptation)
    records[subject][ADAPTATION] = adaptation
    return adaptation
end

-- When it last had a call in flight.
function subjects.idle_since(subject)
    local record = records[subject]
    return #record[HELD] > 0 and clock.now or record[SEEN_AT]
end

-- Adds what a call holds to each of its subjects or, with a sign of -1, takes it away. Their records are then
-- saved, with whatever else this run changes in them.
function subjects.hold(call, sign)
    local names, model, day, now = call.subjects, call.model, call.day, clock.now
    local tokens, usd, usd_estimate = sign * (call.input + call.output), sign * call.usd, sign * call.usd_estimate
    for number = 1, #names do
        local record = records[names[number]]
        record[SEEN_AT], unsaved[names[number]] = now, true

        local rows, index = record[HELD], 1
        local row = rows[1]
        while row and (row[MODEL] ~= model or row[DAY] ~= day) do
            index = index + 1
            row = rows[index]
        end
        if not row then
            rows[index] = sign > 0 and {model, day, 1, tokens, usd, usd_estimate} or nil
        elseif row[CALLS] + sign > 0 then
            row[CALLS], row[TOKENS] = row[CALLS] + sign, row[TOKENS] + tokens
            row[USD], row[USD_ESTIMATE] = row[USD] + usd, row[USD_ESTIMATE] + usd_estimate
        else
            local last = #rows
            rows[index] = rows[last]
            rows[last] = nil
        end
    end
end

-- The part of what is held that counts in a unit.
function subjects.measure(unit, as_estimated)
    if unit == codes.USD then
        return as_estimated and USD_ESTIMATE or USD
    end
    return unit == codes.TOKENS and TOKENS or CALLS
end

-- What calls admitted on or after `first_day` hold, on one model or on all.
function subjects.held(record, measure, model, first_day)
    local sum, rows = 0, record[HELD]
    for index = 1, #rows do
        local row = rows[index]
        if (not model or row[MODEL] == model) and (not first_day or row[DAY] >= first_day) then
            sum = sum + row[measure]
        end
    end
    return sum
end

return subjects
