-- The workspace's own few facts, and the checks that open every run.
local clock = require("clock")
local codes = require("codes")
local store = require("store")

local workspace = {}

local ACTIONS_KEPT = "2000"

-- Returns DONE if this code may work on the workspace, and otherwise why not.
function workspace.open()
    local meta = redis.call("HMGET", KEYS[1], "format", "version", "stamp", "calls", "day", "booked_on", "floors")
    local format = tonumber(meta[1])
    workspace.version = tonumber(meta[2]) or 0
    workspace.stamp = tonumber(meta[3]) or 0
    workspace.calls = tonumber(meta[4]) or 0
    workspace.day, workspace.booked_on, workspace.floors = meta[5], meta[6], meta[7]
    if not format then
        return codes.NO_WORKSPACE
    end
    return format > codes.FORMAT and codes.NEWER_FORMAT or codes.DONE
end

-- The same, for a run that depends on the calendar.
function workspace.open_in(frame)
    local status = workspace.open()
    if status == codes.DONE and not clock.enter(frame) then
        return codes.WRONG_FRAME
    end
    return status
end

function workspace.set(field, value)
    store.defer("HSET", "meta", field, type(value) == "number" and store.integer(value) or value)
end

-- Makes every gateway read the policy and its keys again before its next call. The stamp is a time and
-- not a count, so that a workspace that was wiped and made anew cannot repeat one.
function workspace.restamp()
    workspace.stamp = math.max(workspace.stamp + 1, clock.now)
    workspace.set("stamp", workspace.stamp)
end

-- Keeps what an operator did, for the history. `note` has the author, the deed and the reason.
function workspace.note_action(note)
    store.defer("XADD", "actions", "MAXLEN", "~", ACTIONS_KEPT, "*", "action", cmsgpack.pack({clock.now, unpack(note)}))
end

-- Raises an alert, and keeps it in the history. Gateways that notice the same at once tell it once.
function workspace.note_loss(what)
    local lost_at, lost = workspace.last_loss()
    if lost ~= what or clock.now - lost_at > 60 * codes.MICROS_PER_SECOND then
        workspace.set("lost_at", clock.now)
        workspace.set("lost", what)
        workspace.note_action({"Headgate", what, ""})
    end
end

-- When and what, or false twice.
function workspace.last_loss()
    local meta = redis.call("HMGET", KEYS[1], "lost_at", "lost")
    return tonumber(meta[1]) or false, meta[2]
end

function workspace.reply(status, results)
    return cmsgpack.pack({status, clock.now, workspace.stamp, results or {}})
end

return workspace
