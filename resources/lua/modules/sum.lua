-- The usual way of a run. The gateway has summed its calls by record: what those that ended used and give back, and
-- what the new ones hold. Each record is read, checked against its sum and written once. If a sum does not fit, or
-- anything about it needs a closer look, nothing is written and the gateway sends the calls one by one.
--
-- Every call passes through here, so a record's fields are locals and not a table: that is a quarter of the cost.
local clock = require("clock")

local sum = {}

local NO_WISHES = {given_plan = "", wants_budgets = false, budget_used_over = -1, budget_used_at_most = 1e6}
-- Every row fills the same tables in again. `own` has the record's buckets.
local own, wishes, ending, relay = {buckets = "", bucket_count = 0, charges_endings = false}, {}, {}, {}
local buckets, traffic

local function decode_buckets(bytes)
    buckets = buckets or require("buckets")
    own.buckets = bytes
    buckets.decode(own)
end

local function charge_endings(endings)
    local at, read, settle = 0, Ending.next, buckets.settle
    while at >= 0 do
        at = read(endings, at, ending)
        for index = 1, own.bucket_count do
            settle(own[index], ending, ending)
        end
    end
end

-- Returns a model's RelayTraffic with the row counted, or nil while its relay is slowed.
local function count_traffic(bytes, begun, delays, limits)
    traffic = traffic or require("traffic")
    traffic.decode(bytes, relay)
    if relay.slowed_until > clock.now or relay.quota_spent_at > 0 then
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

-- Takes for the new calls, whose holds are counted already. Returns a RowHeadroom and the record's `calendars`, or
-- nil unless the calls fit.
local function take_all(limits, wish, begun, basis, calendars, past, requests, tokens, cached, usd,
                        held_calls, held_tokens, held_usd, held_estimate)
    local requests_capacity, requests_left, requests_until_full = 0, 0, 0
    local tokens_capacity, tokens_left, tokens_until_full, budgets, budget_used = 0, 0, 0, "", 0
    for position = 1, #limits do
        local limit = limits[position]
        local rules, unit, capacity, held_as, bucket = limit.rules, limit.unit, limit.capacity, limit.held_as, limit
        for index = 1, own.bucket_count do
            bucket = own[index].id == limit.id and own[index] or bucket
        end
        if bucket == limit and rules.charge and not buckets.was_calendar(calendars, limit) then
            bucket = buckets.add(own, limit)
        end
        if bucket ~= limit then
            capacity = bucket.algorithm == limit.algorithm and buckets.follow(bucket, limit) or 0
        elseif rules.charge then
            return nil -- The limit has changed its algorithm.
        end

        local used = rules.used(bucket, requests, tokens, cached, usd, past)
        local held = not held_as and begun or unit == Unit.Tokens and held_tokens or unit ~= Unit.Usd and held_calls
            or limit.holds_estimate and held_estimate or held_usd
        local left = capacity - used - held
        if left < 0 or capacity == 0 then
            return nil
        elseif rules.charge then
            buckets.take(bucket, limit, begun, begun)
        elseif limit.first_day then
            if basis < limit.basis and not buckets.has_basis(basis, limit) then
                return nil
            end
            calendars = calendars == limits.calendars and calendars or buckets.with_calendar(calendars, limit)
        end

        unit = not limit.watches and unit
        if unit == Unit.Requests and (requests_capacity == 0 or left < requests_left) then
            used = rules.charge and (capacity == limit.capacity and used + begun or rules.used(bucket)) or used
            requests_capacity, requests_left = capacity, left
            requests_until_full = buckets.wait(bucket, limit, used, capacity)
        elseif unit == Unit.Tokens and (tokens_capacity == 0 or left < tokens_left) then
            tokens_capacity, tokens_left = capacity, left
            tokens_until_full = buckets.wait(bucket, limit, used, capacity)
        elseif unit == Unit.Usd and wish ~= NO_WISHES then
            local unspent, calls = capacity - used, held_calls
            budget_used = math.max(budget_used, math.ceil(buckets.share_spent(limit, used, capacity) * 1e6))
            budgets = wish.wants_budgets and budgets .. RowBudget.pack(unspent, held, calls) or ""
        end
    end
    limits.calendars = calendars -- Most records under one list have the same flags.
    if budget_used > wish.budget_used_over and budget_used <= wish.budget_used_at_most then
        return RowHeadroom.pack(requests_capacity, requests_left, requests_until_full, tokens_capacity, tokens_left,
            tokens_until_full, budgets), calendars
    end
end

-- The bytes of a record that is new, or was last written on another day, as of today.
local function as_of_today(bytes)
    return SubjectRecord.write(require("subjects").decode(bytes, SubjectRecord.blank()))
end

-- Applies the SumRow after `offset` to a record. Returns where the row ends, the record, and a RowHeadroom if the row
-- admits under limits; or nil if its calls must go one by one.
local function apply(bytes, rows, offset, lists)
    local format, day, _, basis, requests, tokens, cached, usd, held_calls, held_tokens, held_usd, held_estimate,
        calendars, charges_endings, given_plan, past, tickets, older_holds, relay_bytes, buckets_bytes, ends =
        SubjectRecord.unpack(bytes)
    if format ~= Schema.Format or ends <= #bytes or tickets ~= "" or older_holds ~= "" then
        return nil
    elseif day ~= clock.day then
        return apply(as_of_today(bytes), rows, offset, lists)
    end
    local after, list, begun, ended, row_held_tokens, row_held_usd, row_held_estimate, row_tokens, row_cached, row_usd,
        is_model, endings, row_wishes, first_tokens = SumRow.spread(rows, offset)

    held_calls = held_calls + begun - ended
    if held_calls > 0 then
        held_tokens, held_usd = held_tokens + row_held_tokens, held_usd + row_held_usd
        held_estimate = held_estimate + row_held_estimate
    else
        held_calls, held_tokens, held_usd, held_estimate = 0, 0, 0, 0
    end
    requests, tokens, cached, usd = requests + ended, tokens + row_tokens, cached + row_cached, usd + row_usd

    local limits, wish, room = list > 0 and lists[list], NO_WISHES, nil
    if row_wishes ~= "" then
        wish = wishes
        RowWishes.next(row_wishes, 0, wishes)
    end
    given_plan = begun > 0 and wish.given_plan or given_plan
    local charges = ended > 0 and charges_endings ~= 0
    if limits or charges then
        decode_buckets(buckets_bytes)
        if charges then
            charge_endings(endings)
        end
        if limits then
            room, calendars = take_all(limits, wish, begun, basis, calendars, past, requests, tokens, cached, usd,
                held_calls, held_tokens, held_usd, held_estimate)
        end
        if own.bucket_count > 0 then
            buckets.encode(own)
            buckets_bytes, charges_endings = own.buckets, own.charges_endings and 1 or 0
        end
    end
    if is_model then
        relay_bytes = count_traffic(relay_bytes, begun, first_tokens, limits)
    end
    if relay_bytes and calendars then
        local seen_at = clock.now
        return after, SubjectRecord.pack(format, day, seen_at, basis, requests, tokens, cached, usd, held_calls,
            held_tokens, held_usd, held_estimate, calendars, charges_endings, given_plan, past, tickets, older_holds,
            relay_bytes, buckets_bytes), room
    end
end

local function all_exist(key, ids)
    local found = redis.call("HMGET", key, unpack(ids))
    for index = 1, #ids do
        if not found[index] then
            return false
        end
    end
    return true
end

-- Works out a Sum. Returns the names and bytes of the records to write, and a RowHeadroom for each row that admits
-- under limits; or nil, and the name of the record that stands in the way if there is one.
function sum.work_out(order, lists, subjects_key, holds_key)
    if order.ended[1] and not all_exist(holds_key, order.ended) then
        return nil
    end
    local names, rows, at = order.records, order.rows, 0
    local stored = names[1] and redis.call("HMGET", subjects_key, unpack(names))
    local writes, rooms, room_count, unused = {}, {}, 0, nil
    for index = 1, #names do
        local name, bytes = names[index], stored[index]
        sum.last_record = name
        if not bytes and name == "*" then
            return nil -- The workspace is new, or Redis has dropped the records.
        elseif not bytes then
            unused = unused or as_of_today(false)
        end
        local written, room
        at, written, room = apply(bytes or unused, rows, at, lists)
        if not at then
            return nil, name
        elseif room then
            room_count = room_count + 1
            rooms[room_count] = room
        end
        writes[2 * index - 1], writes[2 * index] = name, written
    end
    return writes, table.concat(rooms)
end

function sum.write(order, writes, subjects_key, holds_key)
    if writes[1] then
        redis.call("HSET", subjects_key, unpack(writes))
    end
    local begun = order.begun
    if begun[1] then
        local now = cmsgpack.pack(clock.now) -- A HoldRecord ends with its time, which only Redis knows.
        for index = 2, #begun, 2 do
            begun[index] = begun[index] .. now
        end
        redis.call("HSET", holds_key, unpack(begun))
    end
    if order.ended[1] then
        redis.call("HDEL", holds_key, unpack(order.ended))
    end
end

return sum
