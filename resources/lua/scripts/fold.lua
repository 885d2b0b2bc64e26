#!lua
-- Stores a part of what the housekeeper has folded from the journal into the ledger. The bytes are made in C++.
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

return workspace.serve(function()
    local part = FoldPart.decode(ARGV[2])
    local meta = store.hash("meta", HousekeeperLease.decode, HousekeeperLease.encode)
    local holder = meta:get("housekeeper")
    if not holder or holder.term ~= part.term or workspace.folded ~= part.after then
        return Status.Conflict
    end
    holder.seen_at = clock.now
    meta:put("housekeeper", holder)

    if part.is_first then
        local ledger_check = require("ledger_check")
        ledger_check.latest()
        ledger_check.past(part.ledgers_to_check)
        ledger_check.skipped_calls(part.skipped_to)
    end
    for _, write in ipairs(part.writes) do
        write.key = store.key(write.key)
    end
    if part.through > 0 then
        store.set_meta("folded", part.through)
    end
    if part.booked_on ~= "" then
        store.set_meta("booked_on", part.booked_on)
    end
    for index, write in ipairs(part.writes) do
        redis.call(write.is_sorted_set and "ZADD" or "HSET", write.key, cmsgpack.unpack(ARGV[2 + index]))
    end
    store.flush()
    return Status.Done
end)
