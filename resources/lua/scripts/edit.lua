#!lua
-- An operator's change to the policy, the client keys or the blocks.
local audit = require("audit")
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

local VERSIONS_KEPT = 200

local keys = store.hash("keys", ClientKey.decode, ClientKey.encode)
local blocks = store.hash("blocks", Block.decode, Block.encode)
local actions = {}

-- Redis may have evicted `meta` and left the rest, whose numbering must then go on. Returns the last version.
local function take_up_remains()
    local last, version = redis.call("XREVRANGE", store.key("calls"), "+", "-", "COUNT", "1")[1], 0
    if last then
        store.set_meta("calls", string.match(last[1], "%d+"))
        -- Each record of the ledger knows which calls it has, so the whole journal can be folded again.
        local first = redis.call("XRANGE", store.key("calls"), "-", "+", "COUNT", "1")[1]
        local calls = select("#", cmsgpack.unpack(first[2][2]))
        store.set_meta("folded", string.match(first[1], "%d+") - calls)
    end
    for _, kept in ipairs(redis.call("HKEYS", store.key("changes"))) do
        version = math.max(version, tonumber(kept))
    end
    if last or version > 0 then
        audit.record_loss("Redis had dropped a part of the workspace")
    end
    return version
end

local function note_new_policy()
    audit.restamp()
    store.set_meta("applied", workspace.stamp)
end

local function note_changed_keys()
    audit.restamp()
    store.set_meta("keys_changed", workspace.stamp)
end

local function adopt_calls_to(models)
    local is_new = {}
    for _, model in ipairs(models) do
        is_new[model] = true
    end
    require("adoption")(function(hold)
        local names = is_new[hold.model] and {}
        for _, name in ipairs(names and hold.records or {}) do
            local has_model_records = not string.find(name, "^[mk]:") and not string.find(name, "\t", 1, true)
            names[#names + 1] = has_model_records and require("records").name_for(name, hold.model) or nil
        end
        return names
    end)
end

actions[Edit.Apply] = function(fields, note)
    local order, version = ApplyOrder.decode(fields), tonumber(redis.call("HGET", KEYS[1], "version")) or 0
    if order.base and order.base ~= version then
        return Status.Conflict, {version}
    elseif version == 0 then
        note_changed_keys() -- Gateways may still have the keys of a workspace that was wiped.
    end
    version = (version == 0 and take_up_remains() or version) + 1
    local new, oldest = workspace.integer(version), workspace.integer(version - VERSIONS_KEPT)
    note.at = clock.now
    store.defer("HSET", "policies", new, order.document)
    store.defer("HSET", "changes", new, AuditRecord.encode(note))
    store.defer("HDEL", "policies", oldest)
    store.defer("HDEL", "changes", oldest)
    store.set_meta("format", Schema.Format)
    store.set_meta("version", version)
    store.set_meta("lineage", order.lineage)
    note_new_policy()
    if order.newly_limited_models[1] then
        adopt_calls_to(order.newly_limited_models)
    end
    return Status.Done, {version}
end

-- Ends a restore, by putting the keys that were written beside the workspace in place of its own.
actions[Edit.Restore] = function(fields)
    local order = RestoreOrder.decode(fields)
    for _, name in ipairs(order.restored) do
        local staged = store.key(order.staged_prefix .. name)
        store.key(name)
        redis.call("RENAME", staged, staged) -- If one is going to fail, it does before any harm.
    end
    for _, name in ipairs(order.dropped) do
        store.defer("UNLINK", name)
    end
    for _, name in ipairs(order.restored) do
        store.defer("RENAME", order.staged_prefix .. name, store.key(name))
    end
    note_changed_keys()
    note_new_policy()
    -- A backup reads the subjects' records while calls go on, so their totals are taken from its ledger again.
    store.set_meta("basis", workspace.stamp)
    return Status.Done
end

-- Sets the times that the caller cannot know. Returns whether gateways must forget the key as it was.
local function put_key(change, stored)
    local key = change.key
    key.created_at = stored and key.created_at or clock.now
    key.revoked_at = key.revoked_at or change.revokes and clock.now
    if change.expires_in then
        key.expires_at = math.min(key.expires_at or math.huge, clock.now + change.expires_in)
    end
    keys:put(key.id, key)
    return stored and ClientKey.encode(key) ~= ClientKey.encode(ClientKey.decode(stored))
end

-- Stores keys, if each is still as it was read.
actions[Edit.PutKeys] = function(fields)
    local binds_gateways, newly_limited = false, {}
    for _, change in ipairs(PutKeysOrder.decode(fields).changes) do
        local stored = redis.call("HGET", store.key("keys"), change.key.id)
        if (stored or "") ~= change.expected then
            return Status.Conflict
        end
        binds_gateways = put_key(change, stored) or binds_gateways
        if stored and ClientKey.decode(stored).limits ~= change.key.limits then
            newly_limited[#newly_limited + 1] = change.key
        end
    end
    if binds_gateways then
        note_changed_keys()
    end
    -- A key has a record only while it has limits, so the record takes its totals from the ledger again.
    for _, key in ipairs(newly_limited) do
        key.limited_since = workspace.stamp
    end
    local identity = newly_limited[1] and newly_limited[1].identity
    if identity then
        require("adoption")(function(hold)
            return hold.key == identity and {"k:" .. identity}
        end)
    end
    return Status.Done
end

actions[Edit.Block] = function(fields, note)
    local order = BlockStep.decode(fields)
    local ends_at = order.length and clock.now + order.length
    blocks:put(order.subject, {
        ends_at = ends_at, cuts_streams = order.cuts_streams, since = clock.now, author = note.author,
        reason = note.reason,
    })
    audit.restamp()
    return Status.Done, {ends_at}
end

actions[Edit.Unblock] = function(fields)
    local subject = BlockStep.decode(fields).subject
    local block = blocks:get(subject)
    if not block or (block.ends_at and block.ends_at <= clock.now) then
        return Status.Conflict
    end
    blocks:put(subject, false)
    audit.restamp()
    return Status.Done
end

local edit = EditOrder.decode(ARGV[2])

return workspace.serve(function()
    local status, results = actions[edit.kind](edit.fields, edit.note)
    if status == Status.Done then
        if edit.kind ~= Edit.Apply then
            audit.record(edit.note)
        end
        require("records").flush()
        store.flush()
    end
    return status, results
end, (edit.kind == Edit.Apply or edit.kind == Edit.Restore) and Status.NoWorkspace)
