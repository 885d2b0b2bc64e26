-- A hold is the record of one call in flight. It is kept with its writer's others, and ends in exactly
-- one of three ways: it is settled, it is cancelled, or its writer dies and it becomes unconfirmed.
local algorithms = require("algorithms")
local buckets = require("buckets")
local clock = require("clock")
local journal = require("journal")
local limits = require("limits")
local periods = require("periods")
local records = require("records")
local store = require("store")
local workspace = require("workspace")

local holds = {MOST_PER_RUN = 500, UNCONFIRMED_KEPT = 34 * Time.Day}

local find, save, hold_in = records.find, records.save, periods.hold

local unconfirmed = store.hash("unconfirmed", UnconfirmedRecord.decode, UnconfirmedRecord.encode)
holds.unconfirmed = unconfirmed

function holds.of(writer)
    return store.hash("holds:" .. writer, HoldRecord.decode, HoldRecord.encode)
end

function holds.is_open(writer, id)
    return holds.of(writer):get(id) or unconfirmed:get(id)
end

-- Adds what a call holds to each of its records or, with a sign of -1, takes it away.
function holds.count(hold, sign)
    local names, day = hold.records, hold.day
    local tokens, usd, estimate = sign * hold.tokens, sign * hold.most_usd, sign * hold.estimate
    for index = 1, #names do
        local record = find(names[index])
        if record then
            hold_in(record, day, sign, tokens, usd, estimate)
            save(record)
        end
    end
end

local function has(list, item)
    for index = 1, #list do
        if list[index] == item then
            return true
        end
    end
    return false
end

-- The call's own records, and those that newer rules have begun for its key or its model.
local function records_to_charge(hold)
    if hold.stamp == workspace.stamp then
        return hold.records
    end
    local names = {unpack(hold.records)}
    local function add(name)
        names[#names + 1] = not has(names, name) and records.exists(name) and name or nil
    end
    if hold.key ~= "" then
        add("k:" .. hold.key)
    end
    for index = 1, #names do
        if not string.find(names[index], "\t", 1, true) then
            add(records.name_for(names[index], hold.model))
        end
    end
    return names
end

-- Adds a bill to the totals that calendar limits read; a sign of -1 takes it out again.
local function book(record, day, bill, sign)
    periods.book(record, day, bill.outcome == Outcome.Unconfirmed and sign * bill.usd or 0,
        sign, sign * (bill.input + bill.output), sign * bill.cached, sign * bill.usd)
end

local function charge_buckets(record, hold, bill, earlier)
    for index = 1, record.bucket_count do
        local bucket = record[index]
        if earlier and earlier.booked_at <= bucket.refilled_at then
            -- A reset has forgiven this call already, and its correction must not do so again.
            local forgive = algorithms[bucket.algorithm].forgive
            if forgive then
                forgive(bucket, buckets.billed(bucket, bill) - buckets.billed(bucket, earlier.bill), hold.day)
            end
        elseif not (hold.objections[1] and has(hold.objections, bucket.id .. record.name)) then
            buckets.settle(bucket, hold, bill, earlier and earlier.bill)
        end
    end
end

-- Puts a bill in place of the call's hold or, if given, of its `earlier` booking as unconfirmed. Without a bill the
-- call is undone. A try that `is_booked` has ended its call, and so counts for calendar limits.
function holds.charge(hold, bill, is_booked, earlier)
    if not earlier then
        holds.count(hold, -1)
    end
    local names = records_to_charge(hold)
    for index = 1, #names do
        local record = records.find(names[index])
        if record then
            records.save(record)
            charge_buckets(record, hold, bill, earlier)
            if earlier then
                book(record, hold.day, earlier.bill, -1)
            end
            if is_booked then
                book(record, hold.day, bill, 1)
            end
            if record.tickets ~= "" then
                require("queue").released(record)
            end
        end
    end
end

local function write_journal(id, hold, bill, earlier, story)
    journal.add(JournalRecord.encode({
        id = id, admitted_at = hold.admitted_at, day = hold.day, user = hold.records[1], key = hold.key,
        attribution = hold.attribution, model = hold.model, relay = hold.relay, held = hold.held_usd,
        bill = bill or {outcome = Outcome.Released},
        replaced = earlier and earlier.bill, is_withdrawn = not bill, story = story,
    }), 1)
end

-- Books a call that ended without a hold, from the journal's record of it.
function holds.book(step)
    for _, name in ipairs(step.records) do
        local record = records.find(name)
        if record then
            periods.book(record, step.day, 0, 1, 0, 0, 0)
            record.seen_at = clock.now
            records.save(record)
        end
    end
    journal.add(step.journal, 1)
end

-- Takes from a record's buckets for a call that they never saw, whether or not they have room.
local function take_late(record, hold)
    for index = 1, record.bucket_count do
        local bucket = record[index]
        local rules = algorithms[bucket.algorithm]
        if rules.charge and not rules.one_at_a_time then
            bucket.taken_at = math.max(bucket.taken_at, hold.admitted_at)
            rules.used(bucket)
            rules.charge(bucket, bucket.unit == Unit.Requests and 1 or 0, hold.admitted_at)
        end
    end
end

-- Opens a hold for a call that has none: Redis was away at its admission, or has lost that.
function holds.open_late(writer, id, admission)
    if holds.is_open(writer, id) then
        return
    end
    local hold, lists = admission.hold, limits.decode(admission.packed_lists)
    for index, subject in ipairs(admission.subjects) do
        for _, limit in ipairs(lists[admission.lists[index]]) do
            local record = (limit.model == "" or limit.model == hold.model)
                and records.find(records.name_for(subject, limit.model))
            if record then
                buckets.open(record, limit) -- Starts a bucket that no call has touched.
            end
        end
    end
    for _, name in ipairs(hold.records) do
        local record = records.find(name)
        if record then
            take_late(record, hold)
        end
    end
    holds.count(hold, 1)
    holds.of(writer):put(id, hold)
end

-- If Redis has evicted a call's hold, its subjects still count it. Returns whether that is so, and the hold is back.
function holds.recover(writer, id, hold)
    local user = not holds.is_open(writer, id) and records.find(hold.records[1])
    if user and user.held_calls > 0 then
        holds.of(writer):put(id, hold)
        return true
    end
end

-- The likely cost of a call: the gateway's last guess or, without that, its first; and never more than was held.
local function likely_bill(hold, guess)
    local bill = guess or {input = hold.input, output = hold.tokens - hold.input, cached = 0, usd = hold.likely_usd}
    return {
        outcome = Outcome.Unconfirmed, input = bill.input, output = bill.output, cached = bill.cached,
        usd = math.min(bill.usd, hold.held_usd),
    }
end

-- Books an open hold as unconfirmed, which a settlement can still correct. Returns the hold.
function holds.lapse(writer, id, guess, story)
    local hold = holds.of(writer):get(id)
    if hold then
        local bill = likely_bill(hold, guess)
        holds.of(writer):put(id, false)
        unconfirmed:put(id, {hold = hold, bill = bill, booked_at = clock.now})
        holds.charge(hold, bill, true)
        write_journal(id, hold, bill, nil, story)
    end
    return hold
end

-- Ends a hold, or corrects one that was booked as unconfirmed, and returns it. Without a bill the call is cancelled,
-- at no charge, and without a story it is not booked yet. A hold that is already gone is left alone, which makes
-- this safe to send twice.
function holds.close(writer, id, bill, story)
    if bill and bill.outcome == Outcome.Unconfirmed then
        return holds.lapse(writer, id, bill, story)
    end
    local hold = holds.of(writer):get(id)
    local earlier = not hold and unconfirmed:get(id)
    if earlier then
        hold = earlier.hold
        unconfirmed:put(id, false)
    elseif hold then
        holds.of(writer):put(id, false)
    else
        return nil
    end
    holds.charge(hold, bill, story, earlier)
    if story or earlier then
        write_journal(id, hold, story and bill, earlier, story)
    end
    return hold
end

-- Takes an unconfirmed call's tokens and money off the books, and returns the money. The record stays, because
-- a settlement may yet come.
function holds.release(id)
    local earlier = unconfirmed:get(id)
    if not earlier or earlier.bill.outcome == Outcome.Released then
        return nil
    end
    local hold, bill = earlier.hold, {outcome = Outcome.Released, input = 0, output = 0, cached = 0, usd = 0}
    holds.charge(hold, bill, true, earlier)
    hold.tokens, hold.most_usd, hold.held_usd = 0, 0, 0
    unconfirmed:put(id, {hold = hold, bill = bill, booked_at = earlier.booked_at})
    write_journal(id, hold, bill, earlier)
    return earlier.bill.usd
end

-- Books about `most` of a writer's holds as unconfirmed, if given only those up to a time, and returns how many.
function holds.abandon(writer, most, admitted_by)
    local count, cursor = 0, "0"
    repeat
        cursor = holds.of(writer):scan(cursor, most, function(id, hold)
            if not admitted_by or hold.admitted_at <= admitted_by then
                holds.lapse(writer, id)
                count = count + 1
            end
        end)
    until cursor == "0" or count >= most
    return count
end

return holds
