-- A hold is the record of one call in flight. It is kept with its writer's others, and ends in exactly
-- one of three ways: it is settled, it is cancelled, or its writer dies and it becomes unconfirmed.
local buckets = require("buckets")
local codes = require("codes")
local journal = require("journal")
local ledger = require("ledger")
local store = require("store")
local subjects = require("subjects")

local holds = {}

local function pack(call)
    return {
        call.at, call.day, call.subjects, call.plan, call.team, call.model,
        call.input, call.output, call.usd, call.usd_estimate, call.objections or false,
    }
end

local function call_of(hold)
    return {
        at = hold[1], day = hold[2], subjects = hold[3], plan = hold[4], team = hold[5], model = hold[6],
        input = hold[7], output = hold[8], usd = hold[9], usd_estimate = hold[10], objections = hold[11],
    }
end

local function unconfirmed_bill(call)
    return {outcome = codes.UNCONFIRMED, input = call.input, output = call.output, cached = 0, usd = call.usd}
end

function holds.open(writer, id, call)
    for _, subject in ipairs(call.subjects) do
        subjects.hold(subject, call, 1)
    end
    store.put("holds:" .. writer, id, pack(call))
end

-- Ends a hold, or corrects one that was booked as unconfirmed. Without a bill the call is cancelled, at
-- no charge. A hold that is already gone is left alone, which makes this safe to send twice.
function holds.close(writer, id, bill, story)
    local hash = "holds:" .. writer
    local in_flight = store.get(hash, id)
    local hold = in_flight or store.get("unconfirmed", id)
    if not hold then
        return
    end
    local call = call_of(hold)
    if bill and bill.outcome == codes.UNCONFIRMED then
        if not in_flight then
            return
        end
        bill = unconfirmed_bill(call)
        store.put("unconfirmed", id, hold)
    end
    store.put(in_flight and hash or "unconfirmed", id, false)

    local earlier_bill = not in_flight and unconfirmed_bill(call)
    for _, subject in ipairs(call.subjects) do
        subjects.hold(subject, call, in_flight and -1 or 0)
        buckets.settle(subject, call, bill, earlier_bill)
    end
    if earlier_bill then
        ledger.book(call, earlier_bill, -1)
    end
    if bill then
        ledger.book(call, bill, 1)
        journal.add(id, call, bill, story)
    end
end

-- Books about `most` of a dead writer's holds as unconfirmed, and returns how many there were.
function holds.abandon(writer, most)
    local count, cursor = 0, "0"
    repeat
        cursor = store.scan("holds:" .. writer, cursor, most, function(id)
            holds.close(writer, id, {outcome = codes.UNCONFIRMED}, "")
            count = count + 1
        end)
    until cursor == "0" or count >= most
    return count
end

function holds.admitted_at(hold)
    return hold[1]
end

return holds
