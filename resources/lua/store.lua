-- A workspace's records: MessagePack values in a few large hashes. Each is read at most once a run, and
-- nothing is written before flush(), because Redis does not undo the writes of a script that fails.
local store = {}

local FIELDS_PER_COMMAND = 2000 -- unpack() fails at 8,000 values.

local prefix = string.sub(KEYS[1], 1, -#"meta" - 1)
local loaded, changed, deferred = {}, {}, {}

function store.key(name)
    return prefix .. name
end

-- Redis would print a large number with an exponent.
function store.integer(number)
    return string.format("%d", number)
end

local function records_of(hash)
    local records = loaded[hash]
    if not records then
        records = {}
        loaded[hash], changed[hash] = records, {}
    end
    return records
end

-- Returns false if there is no such record.
function store.get(hash, field)
    local records = loaded[hash] or records_of(hash)
    local record = records[field]
    if record == nil then
        local packed = redis.call("HGET", prefix .. hash, field)
        record = packed and cmsgpack.unpack(packed)
        records[field] = record
    end
    return record
end

-- Gives get() a record that is only written if it is also put().
function store.remember(hash, field, record)
    records_of(hash)[field] = record
    return record
end

-- The fields that flush() will write. Marking one that get() or remember() has given is as good as put().
function store.unsaved(hash)
    records_of(hash)
    return changed[hash]
end

-- A table that asks `load` for what it lacks, once, so that each later look-up costs no call.
function store.cache(load)
    return setmetatable({}, {
        __index = function(known, name)
            local value = load(name)
            known[name] = value
            return value
        end,
    })
end

-- A record of false removes the field.
function store.put(hash, field, record)
    records_of(hash)[field] = record
    changed[hash][field] = true
end

-- Visits about `count` records and returns the cursor to go on from, which is "0" after the last.
function store.scan(hash, cursor, count, visit)
    local page = redis.call("HSCAN", prefix .. hash, cursor, "COUNT", store.integer(count))
    local records, found = records_of(hash), page[2]
    for index = 1, #found, 2 do
        local field = found[index]
        if records[field] == nil then
            records[field] = cmsgpack.unpack(found[index + 1])
        end
        if records[field] then
            visit(field, records[field])
        end
    end
    return page[1]
end

-- Sends any other command at flush().
function store.defer(command, name, ...)
    deferred[#deferred + 1] = {command, prefix .. name, ...}
end

local function send(command, hash, arguments)
    for first = 1, #arguments, FIELDS_PER_COMMAND do
        local last = math.min(first + FIELDS_PER_COMMAND - 1, #arguments)
        redis.call(command, prefix .. hash, unpack(arguments, first, last))
    end
end

function store.flush()
    local pack = cmsgpack.pack
    for hash, fields in pairs(changed) do
        local records, written, removed, count = loaded[hash], {}, {}, 0
        for field in pairs(fields) do
            local record = records[field]
            if record then
                written[count + 1], written[count + 2] = field, pack(record)
                count = count + 2
            else
                removed[#removed + 1] = field
            end
        end
        send("HSET", hash, written)
        send("HDEL", hash, removed)
    end
    for _, command in ipairs(deferred) do
        redis.call(unpack(command))
    end
end

return store
