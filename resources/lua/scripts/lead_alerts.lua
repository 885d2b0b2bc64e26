#!lua
-- Lets one gateway at a time post to a webhook, and tells that leader which alerts have been posted there.
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

return workspace.serve(function()
    local hash, name = cmsgpack.unpack(ARGV[2])
    local leaders = store.hash("speakers", AlertLeader.decode, AlertLeader.encode)
    local leader, posted = leaders:get(hash), redis.call("HGETALL", store.key(hash))
    if leader and leader.name ~= name and leader.ends_at > clock.now then
        return Status.Conflict
    end
    leaders:put(hash, {name = name, ends_at = clock.now + Schema.LeaseLength})
    store.flush()
    return Status.Done, posted
end)
