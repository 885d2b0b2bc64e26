#!lua
-- Lets one gateway at a time speak to a webhook, and tells it which alerts have been posted there.
local clock = require("clock")
local codes = require("codes")
local store = require("store")
local workspace = require("workspace")

local NAME, ENDS_AT = 1, 2
local LEASE = 20 * codes.MICROS_PER_SECOND

local given_time, hash, name = cmsgpack.unpack(ARGV[1])

clock.start(given_time)
local status = workspace.open()
if status ~= codes.DONE then
    return workspace.reply(status)
end
local speaker = store.get("speakers", hash)
if speaker and speaker[NAME] ~= name and speaker[ENDS_AT] > clock.now then
    return workspace.reply(codes.CONFLICT)
end
store.put("speakers", hash, {name, clock.now + LEASE})
store.flush()
return workspace.reply(codes.DONE, redis.call("HGETALL", store.key(hash)))
