-- Applies a sum's rows to their records. Every call passes through here, so a record's fields are locals and not a
-- table, and no string is made that can be done without: Lua hashes every byte of each.
local buckets = require("buckets")
local clock = require("clock")

local sum_rows = {}

local sub, now, today = string.sub, clock.now, clock.day
-- Every row fills the same tables in again. A model's buckets have their own, so that their heads stay decoded.
local of_model = {false, bytes = "", buckets_at = 0, bucket_count = 0}
local of_other = {false, bytes = "", buckets_at = 0, bucket_count = 0}
local ending, relay, position, lists, take_all, traffic, rows, all_endings, rooms

local function charge_endings(own, at, count)
    local read, settle = Ending.next, buckets.settle
    ending = ending or Ending.blank()
    for _ = 1, count do
        at = read(all_endings, at, ending)
        for index = 1, own.bucket_count do
            settle(own[index], ending, ending)
        end
    end
end

-- Returns a model's RelayTraffic with the row counted, or nil while its relay is slowed.
local function count_traffic(bytes, begun, delays, limits)
    if not traffic then
        traffic, relay = require("traffic"), RelayTraffic.blank()
    end
    traffic.decode(bytes, relay)
    if relay.slowed_until > now or relay.quota_spent_at > 0 then
        return nil
    elseif delays == "" and begun == 0 then
        return bytes
    end
    for at = 1, #delays, 8 do
        traffic.answered(relay, 0, (struct.unpack("<d", delays, at)))
    end
    if begun > 0 then
        relay.configured = limits and traffic.configured_rate(limits) or 0
        traffic.admitted(relay, begun)
    end
    return RelayTraffic.write(relay)
end

-- The bytes of a record that is new, or was last written on another day, as of today.
local function as_of_today(bytes)
    local record = require("subjects").decode(bytes, SubjectRecord.blank())
    return SubjectRecord.write(record) .. sub(record.bytes, record.buckets_at)
end

-- Applies the SumRow after `offset` to a record. Returns where the row ends, and the record; or nil if its calls must
-- go one by one.
local function apply(bytes, offset)
    local format, _, requests, tokens, cached, usd, held_calls, held_tokens, held_usd, held_estimate, day, basis,
        calendars, bucket_count, charges_endings, given_plan, past, tickets, older_holds, relay_bytes, ends =
        SubjectRecord.unpack(bytes)
    if format ~= Schema.Format or tickets ~= "" or older_holds ~= "" then
        return nil
    elseif day ~= today then
        return apply(as_of_today(bytes), offset)
    end
    local after, list, begun, ended, row_held_tokens, row_held_usd, row_held_estimate, row_tokens, row_cached, row_usd,
        is_model, endings_at, endings, wishes, first_tokens = SumRow.spread(rows, offset)

    held_calls = held_calls + begun - ended
    if held_calls > 0 then
        held_tokens, held_usd = held_tokens + row_held_tokens, held_usd + row_held_usd
        held_estimate = held_estimate + row_held_estimate
    else
        held_calls, held_tokens, held_usd, held_estimate = 0, 0, 0, 0
    end
    requests, tokens, cached, usd = requests + ended, tokens + row_tokens, cached + row_cached, usd + row_usd

    local limits, is_changed, over, at_most, wants_budgets = false, false, false, false, false
    if wishes ~= "" then
        local _, new_given_plan, row_wants_budgets, budget_used_over, budget_used_at_most = RowWishes.spread(wishes, 0)
        over, at_most, wants_budgets = budget_used_over, budget_used_at_most, row_wants_budgets
        given_plan, is_changed = new_given_plan, new_given_plan ~= given_plan
    elseif begun > 0 and given_plan ~= "" then
        given_plan, is_changed = "", true
    end

    local copied_to, earlier, last, tail = #bytes, "", "", ""
    local charges = ended > 0 and charges_endings ~= 0
    if list > 0 or charges then
        local own = is_model and of_model or of_other
        own.bytes, own.buckets_at, own.bucket_count = bytes, ends, bucket_count
        buckets.decode(own)
        if charges then
            charge_endings(own, endings_at, endings)
        end
        if list > 0 then
            if not lists then
                lists = require("limits").decode(require("workspace").envelope.lists, true)
                take_all = require("sum_limits")
            end
            limits = lists[list]
            local new_calendars, budget_used = take_all(own, limits, rooms, over, wants_budgets, begun, basis,
                calendars, past, requests, tokens, cached, usd, held_calls, held_tokens, held_usd, held_estimate)
            if not new_calendars or over and (budget_used <= over or budget_used > at_most) then
                return nil
            elseif new_calendars ~= calendars or own.bucket_count ~= bucket_count then
                calendars, bucket_count, is_changed = new_calendars, own.bucket_count, true
                charges_endings = buckets.charge_endings(own) and 1 or 0
            end
        end
        if bucket_count > 0 then
            copied_to, earlier, last, tail = ends - 1, buckets.encode(own)
        end
    end
    if is_model then
        local counted = count_traffic(relay_bytes, begun, first_tokens, limits)
        if not counted then
            return nil
        end
        relay_bytes, is_changed = counted, is_changed or counted ~= relay_bytes
    end

    local seen_at = now
    if is_changed then
        return after, SubjectRecord.pack(format, seen_at, requests, tokens, cached, usd, held_calls, held_tokens,
            held_usd, held_estimate, day, basis, calendars, bucket_count, charges_endings, given_plan, past, tickets,
            older_holds, relay_bytes) .. sub(bytes, ends, copied_to) .. earlier .. last .. tail
    end
    local start = SubjectRecord.pack_start(format, seen_at, requests, tokens, cached, usd, held_calls, held_tokens,
        held_usd, held_estimate)
    return after, start .. sub(bytes, #start + 1, copied_to) .. earlier .. last .. tail
end

-- Returns the names and bytes of the records to write, and RunResult's rooms; or nil.
function sum_rows.apply(names, stored, packed_rows, packed_endings)
    rows, all_endings, rooms = packed_rows, packed_endings, {}
    local writes, at, unused = {unpack(names, 1, 2 * #names)}, 0, nil -- The table is made at its full size.
    for index = 1, #names do
        local name, bytes = names[index], stored[index]
        position = index
        if not bytes then
            if name == "*" then
                position = nil -- The workspace is new, or Redis has dropped the records.
                return nil
            end
            unused = unused or as_of_today(false)
        end
        at, bytes = apply(bytes or unused, at)
        if not at then
            return nil
        end
        writes[2 * index - 1], writes[2 * index] = name, bytes
    end
    return writes, struct.pack("<" .. string.rep("d", #rooms), unpack(rooms))
end

-- Which record the last row was for.
function sum_rows.position()
    return position
end

return sum_rows
