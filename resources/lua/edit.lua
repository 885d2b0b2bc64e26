#!lua
-- An operator's change to the policy, the client keys or the blocks.
local clock = require("clock")
local codes = require("codes")
local store = require("store")
local workspace = require("workspace")

local VERSIONS_KEPT = 200
local KEY_REVOKED_AT = 6
local BLOCK_ENDS_AT = 1

local given_time, action, note, arguments = cmsgpack.unpack(ARGV[1])
local actions = {}

-- Redis may have evicted the workspace's own facts and left the rest, whose numbering must then go on.
local function take_up_remains()
    local last = redis.call("XREVRANGE", store.key("journal"), "+", "-", "COUNT", "1")[1]
    if last then
        workspace.set("calls", string.match(last[1], "%d+"))
    end
    for _, version in ipairs(redis.call("HKEYS", store.key("changes"))) do
        workspace.version = math.max(workspace.version, tonumber(version))
    end
    if last or workspace.version > 0 then
        workspace.note_loss("Redis had dropped a part of the workspace")
    end
end

-- A base of false overwrites whatever is there.
function actions.apply(base)
    if base and base ~= workspace.version then
        return codes.CONFLICT, {workspace.version}
    end
    if workspace.version == 0 then
        take_up_remains()
    end
    local version = workspace.version + 1
    store.defer("HSET", "policies", store.integer(version), ARGV[2])
    store.put("changes", store.integer(version), {clock.now, unpack(note)})
    store.put("policies", store.integer(version - VERSIONS_KEPT), false)
    store.put("changes", store.integer(version - VERSIONS_KEPT), false)
    workspace.set("format", codes.FORMAT)
    workspace.set("version", version)
    workspace.restamp()
    workspace.set("applied", workspace.stamp)
    return codes.DONE, {version}
end

-- Ends a restore, by putting the keys that were written beside the workspace in place of its own.
function actions.restore(staged_prefix, restored, dropped)
    local function staged(name)
        return store.key(staged_prefix .. name)
    end
    for _, name in ipairs(restored) do
        redis.call("RENAME", staged(name), staged(name)) -- If one is going to fail, it does before any harm.
    end
    for _, name in ipairs(dropped) do
        redis.call("UNLINK", store.key(name))
    end
    for _, name in ipairs(restored) do
        redis.call("RENAME", staged(name), store.key(name))
    end
    workspace.restamp()
    workspace.set("applied", workspace.stamp)
    return codes.DONE
end

function actions.add_key(id, hash, user, is_service, lifetime)
    if store.get("keys", id) then
        return codes.CONFLICT
    end
    store.put("keys", id, {hash, user, is_service, clock.now, lifetime and clock.now + lifetime, false})
    return codes.DONE
end

function actions.revoke_key(id)
    local key = store.get("keys", id)
    if not key then
        return codes.CONFLICT
    end
    key[KEY_REVOKED_AT] = key[KEY_REVOKED_AT] or clock.now
    store.put("keys", id, key)
    workspace.restamp()
    return codes.DONE
end

-- Without a length, it lasts until it is lifted.
function actions.block(subject, length, cuts_streams)
    local ends_at = length and clock.now + length
    store.put("blocks", subject, {ends_at, cuts_streams, clock.now, note[1], note[3]})
    workspace.restamp()
    return codes.DONE, {ends_at}
end

function actions.unblock(subject)
    local block = store.get("blocks", subject)
    if not block or (block[BLOCK_ENDS_AT] and block[BLOCK_ENDS_AT] <= clock.now) then
        return codes.CONFLICT
    end
    store.put("blocks", subject, false)
    workspace.restamp()
    return codes.DONE
end

clock.start(given_time)
local status = workspace.open()
if status == codes.NEWER_FORMAT or (status == codes.NO_WORKSPACE and action ~= "apply" and action ~= "restore") then
    return workspace.reply(status)
end
local outcome, results = actions[action](unpack(arguments))
if outcome == codes.DONE and action ~= "apply" then
    workspace.note_action(note)
end
store.flush()
return workspace.reply(outcome, results)
