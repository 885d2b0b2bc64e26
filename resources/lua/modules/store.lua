-- Reads each record at most once a run, and writes nothing before flush(), because Redis does not undo the writes of
-- a script that fails.
local workspace = require("workspace")

local store = {}

local WORDS_PER_COMMAND = 2000 -- unpack() fails at 8,000 values.

local prefix = string.sub(KEYS[1], 1, -#"meta" - 1)
local declared, hashes, deferred = {}, {}, {}
for _, key in ipairs(KEYS) do
    declared[key] = true
end

-- Some names, such as that of a dead gateway's holds, are only found here. The caller then declares the key and
-- sends the script again.
function store.key(name)
    local key = prefix .. name
    if not declared[key] then
        error({Status.Undeclared, {name}})
    end
    return key
end

-- Sends a command at flush().
function store.defer(command, name, ...)
    deferred[#deferred + 1] = {command, store.key(name), ...}
end

function store.set_meta(field, value)
    store.defer("HSET", "meta", field, type(value) == "number" and workspace.integer(value) or value)
end

-- Sends a command on one key with any number of words, in parts if need be.
function store.send(command, key, words)
    for first = 1, #words, WORDS_PER_COMMAND do
        redis.call(command, key, unpack(words, first, math.min(first + WORDS_PER_COMMAND - 1, #words)))
    end
end

local methods = {}
local hash_type = {__index = methods}

-- One of the workspace's hashes, whose values are records of one type.
function store.hash(name, decode, encode)
    if not hashes[name] then
        local hash = {name = name, decode = decode, encode = encode, loaded = {}, changed = {}}
        hashes[name] = setmetatable(hash, hash_type)
    end
    return hashes[name]
end

local function load_record(hash, field, bytes)
    local is_whole, record = false, false
    if bytes then
        is_whole, record = pcall(hash.decode, bytes)
    end
    hash.loaded[field] = is_whole and record
    return is_whole and record
end

-- Returns false for a record that is missing or damaged.
function methods:get(field)
    local record = self.loaded[field]
    if record == nil then
        return load_record(self, field, redis.call("HGET", store.key(self.name), field))
    end
    return record
end

-- A record of false removes the field.
function methods:put(field, record)
    self.key = self.key or store.key(self.name)
    self.loaded[field], self.changed[field] = record, true
end

-- Visits about `count` records, and removes those that are damaged. Returns the cursor to go on from, which is "0"
-- after the last.
function methods:scan(cursor, count, visit)
    local page = redis.call("HSCAN", store.key(self.name), cursor, "COUNT", workspace.integer(count))
    local found = page[2]
    for index = 1, #found, 2 do
        local field = found[index]
        if self.loaded[field] == nil and not load_record(self, field, found[index + 1]) then
            self:put(field, false)
        end
        if self.loaded[field] then
            visit(field, self.loaded[field])
        end
    end
    return page[1]
end

function store.flush()
    for _, hash in pairs(hashes) do
        local written, removed = {}, {}
        for field in pairs(hash.changed) do
            local record = hash.loaded[field]
            if record then
                written[#written + 1] = field
                written[#written + 1] = hash.encode(record)
            else
                removed[#removed + 1] = field
            end
        end
        store.send("HSET", hash.key, written)
        store.send("HDEL", hash.key, removed)
    end
    for _, command in ipairs(deferred) do
        redis.call(unpack(command))
    end
end

return store
