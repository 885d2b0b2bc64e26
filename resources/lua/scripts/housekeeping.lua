#!lua flags=allow-oom
-- Each gateway thread offers every second to do the housekeeping, and one of them is chosen. This script frees what
-- dead gateways hold and retires old records, also on a full Redis; its caller then folds the journal into the ledger.
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

local MINUTE = 60 * Time.Second

-- The holder stays, since it has the journal's tail at hand. A much busier gateway takes over, so that the job does
-- not rest with an operator's laptop.
local function may_take(holder, offer, writer)
    if math.floor(holder.swept_at / Time.Second) == math.floor(clock.now / Time.Second) then
        return false
    end
    return holder.writer == writer or math.abs(clock.now - holder.seen_at) >= Schema.HousekeeperLease
        or offer.calls_per_minute > 2 * holder.calls_per_minute + 600
end

return workspace.serve(function()
    local writer, offer = workspace.envelope.writer, HousekeepingOffer.decode(ARGV[2])
    local meta = store.hash("meta", HousekeeperLease.decode, HousekeeperLease.encode)
    local holder = meta:get("housekeeper") or {writer = "", term = 0, seen_at = 0, swept_at = 0, calls_per_minute = 0}
    if offer.resigns and holder.writer == writer then
        holder.seen_at = 0
        meta:put("housekeeper", holder)
        store.flush()
    end
    if offer.resigns or not may_take(holder, offer, writer) then
        return Status.Conflict
    end
    local term = holder.writer == writer and holder.term or math.max(holder.term + 1, clock.now)
    meta:put("housekeeper", {
        writer = writer, term = term, seen_at = clock.now, swept_at = clock.now,
        calls_per_minute = offer.calls_per_minute,
    })

    require("integrity").check_subjects()
    require("writers").reap()
    require("receipts").expire(require("holds").MOST_PER_RUN)
    require("sweep").step()
    require("commit")()
    return Status.Done, HousekeepingTurn.row({
        term = term, previous = holder.swept_at,
        begins_minute = math.floor(holder.swept_at / MINUTE) ~= math.floor(clock.now / MINUTE),
    })
end)
