-- Checks a row of a sum against its record's limits.
local buckets = require("buckets")

local follow, take, wait = buckets.follow, buckets.take, buckets.wait

-- Returns the record's `calendars` with those of the limits, or nil unless its totals serve for them all.
local function with_calendars(limits, basis, calendars)
    for _, limit in ipairs(limits) do
        if limit.first_day then
            if not buckets.has_basis(basis, limit) then
                return nil
            end
            calendars = buckets.with_calendar(calendars, limit)
        end
    end
    limits.basis, limits.calendars = basis, calendars -- Most records under one list are alike in both.
    return calendars
end

-- Takes for the new calls, whose holds are counted already, and adds the row's figures to `rooms`. Returns the
-- record's `calendars` and, if it `reads_budgets`, the highest share spent of them in millionths; or nil unless the
-- calls fit.
return function(own, limits, rooms, reads_budgets, wants_budgets, begun, basis, calendars, past,
                requests, tokens, cached, usd, held_calls, held_tokens, held_usd, held_estimate)
    if basis ~= limits.basis or calendars ~= limits.calendars then
        calendars = with_calendars(limits, basis, calendars)
        if not calendars then
            return nil
        end
    end
    local requests_capacity, requests_left, requests_until_full, tokens_capacity, tokens_left, tokens_until_full
    local count, room, budget_used = own.bucket_count, #rooms, 0
    for position = 1, #limits do
        local limit = limits[position]
        local rules, unit, capacity, bucket = limit.rules, limit.unit, limit.capacity, limit
        local counts = rules.charge
        for index = 1, count do
            if own[index].id == limit.id then
                bucket = own[index]
                capacity = bucket.algorithm == limit.algorithm and follow(bucket, limit) or 0
            end
        end
        if counts and bucket == limit then
            if buckets.was_calendar(calendars, limit) then
                return nil -- The limit has changed its algorithm.
            end
            bucket = buckets.add(own, limit)
            follow(bucket, limit)
        end

        local used = rules.used(bucket, requests, tokens, cached, usd, past)
        local held = unit == Unit.Usd and (limit.holds_estimate and held_estimate or held_usd)
            or unit == Unit.Tokens and held_tokens or counts and begun or held_calls
        local left = capacity - used - held
        if left < 0 or capacity == 0 then
            return nil
        elseif counts then
            take(bucket, limit, begun, begun)
        end

        if limit.watches then
            unit = false
        end
        if unit == Unit.Requests then
            if not requests_left or left < requests_left then
                used = counts and (capacity == limit.capacity and used + begun or rules.used(bucket)) or used
                requests_capacity, requests_left = capacity, left
                requests_until_full = wait(bucket, limit, used, capacity)
            end
        elseif unit == Unit.Tokens then
            if not tokens_left or left < tokens_left then
                tokens_capacity, tokens_left, tokens_until_full = capacity, left, wait(bucket, limit, used, capacity)
            end
        elseif reads_budgets and unit == Unit.Usd then
            budget_used = math.max(budget_used, math.ceil(buckets.share_spent(limit, used, capacity) * 1e6))
            if wants_budgets then
                rooms[room + 1], rooms[room + 2], rooms[room + 3], room = capacity - used, held, held_calls, room + 3
            end
        end
    end
    if requests_left then
        rooms[room + 1], rooms[room + 2], rooms[room + 3] = requests_capacity, requests_left, requests_until_full
        room = room + 3
    end
    if tokens_left then
        rooms[room + 1], rooms[room + 2], rooms[room + 3] = tokens_capacity, tokens_left, tokens_until_full
    end
    return calendars, budget_used
end
