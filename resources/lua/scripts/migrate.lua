#!lua
-- One step of the migration from format 1: commands that C++ has made, run only if nobody has taken a step since it
-- read the workspace. The arguments are the progress that it read, the time, and then each command after its length.
local META, WRITERS = KEYS[1], KEYS[2]
local expected, now = ARGV[1], tonumber(ARGV[2])

-- A gateway thread of format 1 keeps the end of its lease in the first field of its record.
local function has_live_writer()
    for _, bytes in ipairs(redis.call("HVALS", WRITERS)) do
        local is_whole, record = pcall(cmsgpack.unpack, bytes)
        if is_whole and type(record) == "table" and (tonumber(record[1]) or 0) > now then
            return true
        end
    end
    return false
end

local format, progress = unpack(redis.call("HMGET", META, "format", "migration"))
if (progress or "") ~= expected or (not progress and format ~= "1") then
    return "overtaken"
elseif not progress and has_live_writer() then
    return "in use"
end

local at = 3
while at <= #ARGV do
    local length = tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length + 1
end
return "done"
