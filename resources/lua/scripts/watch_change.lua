#!lua
-- Refills or deletes one key of another program's limiter. Returns 0, with nothing changed, unless the key
-- holds what its rule describes: a pattern can also match keys that are no limiter's.
-- luacheck: read globals cjson
local key = KEYS[1]
local order = cjson.decode(ARGV[1])
local EARLIEST_TIME = 1e9

local stored_type = redis.call("TYPE", key).ok

local function is_finite(text)
    local number = tonumber(text)
    return number ~= nil and math.abs(number) < math.huge
end

local function fits()
    if order.kind == "sliding_window" then
        return stored_type == "zset" and tonumber(redis.call("ZRANGE", key, -1, -1, "WITHSCORES")[2]) >= EARLIEST_TIME
    elseif order.field == "" then
        return stored_type == "string" and is_finite(redis.call("GETRANGE", key, 0, 63))
    end
    return stored_type == "hash" and is_finite(redis.call("HGET", key, order.field))
end

if stored_type == "none" then
    return 1 -- It has expired, and so is full.
elseif not fits() then
    return 0
elseif order.deletes or order.kind == "sliding_window" then
    redis.call("UNLINK", key)
elseif order.kind == "token_bucket" then
    -- Its time stays, in whatever unit its program keeps it: a full bucket gains nothing from an old one.
    redis.call("HSET", key, order.field, order.capacity)
elseif order.field == "" then
    redis.call("SET", key, 0, "KEEPTTL")
else
    redis.call("HSET", key, order.field, 0)
end
return 1
