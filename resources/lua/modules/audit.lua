-- What operators did, and what Redis was found to have lost.
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

local audit = {}

local ACTIONS_KEPT = "2000"

-- Makes every gateway read the rules again before its next call. The stamp is a time and not a count, so that a
-- workspace that was wiped and made anew cannot repeat one.
function audit.restamp()
    workspace.stamp = math.max(workspace.stamp + 1, clock.now)
    store.set_meta("stamp", workspace.stamp)
end

function audit.record(action)
    action.at = clock.now
    store.defer("XADD", "actions", "MAXLEN", "~", ACTIONS_KEPT, "*", "action", AuditRecord.encode(action))
end

-- When and what, or false twice.
function audit.last_loss()
    local meta = redis.call("HMGET", KEYS[1], "lost_at", "lost")
    return tonumber(meta[1]) or false, meta[2]
end

-- Raises an alert. A loss that several gateways notice together is recorded once.
function audit.record_loss(what)
    local lost_at, lost = audit.last_loss()
    if lost ~= what or clock.now - lost_at > 60 * Time.Second then
        store.set_meta("lost_at", clock.now)
        store.set_meta("lost", what)
        audit.record({author = "Headgate", summary = what})
    end
end

return audit
