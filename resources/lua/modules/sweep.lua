-- Retires old records a few at a time. Nothing here has a TTL, because a managed Redis evicts keys that do.
local algorithms = require("algorithms")
local clock = require("clock")
local grants = require("grants")
local holds = require("holds")
local records = require("records")
local store = require("store")
local workspace = require("workspace")

local sweep = {}

local IDLE_KEPT = 32 * Time.Day
local RECORDS_PER_RUN = 50

-- A day's ledger goes after 35 days, but for its top spenders.
local function keep_top_spenders(day)
    local users = redis.call("ZREVRANGE", store.key("ranking:" .. day), "0", workspace.integer(Schema.RanksKept - 1))
    local words = {}
    for index, rows in ipairs(users[1] and redis.call("HMGET", store.key("ledger:" .. day), unpack(users)) or users) do
        if rows then
            words[#words + 1] = users[index]
            words[#words + 1] = rows
        end
    end
    if words[1] then
        store.defer("HSET", "top:" .. day, unpack(words))
        store.defer("ZADD", "retire", workspace.integer(clock.now + Schema.TopDaysKeptLonger), "top:" .. day)
    end
end

local function retire_periods()
    local now = workspace.integer(clock.now)
    for _, entry in ipairs(redis.call("ZRANGEBYSCORE", store.key("retire"), "-inf", now, "LIMIT", "0", "4")) do
        local kind, period = string.match(entry, "(%a+):(.+)")
        if kind == "totals" then
            store.defer("HDEL", "totals", period)
            store.defer("HDEL", "tags", period)
            store.defer("UNLINK", "groups:" .. period)
        elseif kind == "utc" then
            store.defer("HDEL", "utc", period)
        elseif kind == "ledger" then
            if #period > #"2027-01" then
                keep_top_spenders(period)
            end
            if period == redis.call("HGET", KEYS[1], "booked_on") then
                store.defer("HDEL", "meta", "booked_on")
            end
            store.defer("UNLINK", entry, store.key("ranking:" .. period))
        else
            store.defer("UNLINK", entry)
        end
        store.defer("ZREM", "retire", entry)
    end
end

-- Calls `scan` with the cursor that the last run left for that hash.
local function go_on(name, scan)
    local field = "cursor:" .. name
    store.set_meta(field, scan(redis.call("HGET", KEYS[1], field) or "0"))
end

-- Whether forgetting the bucket would change no decision.
local function is_spare(bucket)
    local rules = algorithms[bucket.algorithm]
    if grants.left(bucket) > 0 or math.max(bucket.taken_at, bucket.refilled_at) + IDLE_KEPT > clock.now then
        return false
    end
    return not rules.charge or rules.used(bucket) == 0
end

-- Drops the buckets of limits that are gone or idle, and then the record if nothing is left of it.
local function retire_subject(record)
    for index = record.bucket_count, 1, -1 do
        local bucket = record[index]
        if is_spare(bucket) and (bucket.would_refuse == 0 or record.seen_at + IDLE_KEPT <= clock.now) then
            table.remove(record, index)
            record.bucket_count = record.bucket_count - 1
            records.save(record)
        end
    end
    if record.bucket_count == 0 and record.held_calls == 0 and record.seen_at + IDLE_KEPT <= clock.now
        and record.name ~= "*" then
        records.retire(record)
    end
end

local function retire_some(hash, is_due)
    go_on(hash.name, function(cursor)
        return hash:scan(cursor, RECORDS_PER_RUN, function(field, record)
            if is_due(record) then
                hash:put(field, false)
            end
        end)
    end)
end

function sweep.step()
    retire_periods()
    go_on("subjects", function(cursor)
        local page = redis.call("HSCAN", store.key("subjects"), cursor, "COUNT", workspace.integer(RECORDS_PER_RUN))
        records.adopt(page[2])
        for index = 1, #page[2], 2 do
            local record = records.find(page[2][index])
            if record then
                retire_subject(record)
            end
        end
        return page[1]
    end)
    retire_some(holds.unconfirmed, function(call)
        return call.hold.admitted_at + holds.UNCONFIRMED_KEPT <= clock.now
    end)
    retire_some(store.hash("blocks", Block.decode), function(block)
        return block.ends_at and block.ends_at <= clock.now
    end)
end

return sweep
