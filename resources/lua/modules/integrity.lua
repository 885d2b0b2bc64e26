-- Notices records that Redis has dropped, as it does when it evicts keys.
local audit = require("audit")
local clock = require("clock")
local records = require("records")
local store = require("store")
local workspace = require("workspace")

local integrity = {}

-- Everyone's record is never retired. Without this check, its loss would pass for a fresh period and refill every
-- budget; with it, each record takes its totals from the ledger again.
function integrity.check_subjects()
    if not records.exists("*") then
        if redis.call("HEXISTS", KEYS[1], "has_subjects") == 1 then
            audit.record_loss("Redis has dropped usage records (subjects)")
            workspace.basis = math.max(clock.now, workspace.stamp + 1, workspace.basis + 1)
            store.set_meta("basis", workspace.basis)
        end
        store.set_meta("has_subjects", "1")
        records.save(records.get("*"))
    end
end

return integrity
