-- The subjects' records that a run works on call by call. Each is decoded once, and written once if it was saved.
local buckets = require("buckets")
local periods = require("periods")
local store = require("store")
local subjects = require("subjects")
local workspace = require("workspace")

local records = {}

local KEY = store.key("subjects")
local loaded, fetched, unsaved = {}, {}, {}

-- A limit on one model within another subject counts in a record of its own, so that no record grows with the
-- number of models.
function records.name_for(subject, model)
    return model == "" and subject or subject .. "\t" .. model
end

-- `words` alternates names and bytes that are known already.
function records.adopt(words)
    for index = 1, #words, 2 do
        fetched[words[index]] = words[index + 1]
    end
end

function records.prefetch(names)
    for index, bytes in ipairs(names[1] and redis.call("HMGET", KEY, unpack(names)) or names) do
        fetched[names[index]] = bytes
    end
end

local function fetch(name)
    if fetched[name] == nil then
        fetched[name] = redis.call("HGET", KEY, name)
    end
    return fetched[name]
end

function records.is_loaded(name)
    return loaded[name] ~= nil
end

function records.exists(name)
    return loaded[name] or fetch(name)
end

local function decode(bytes, record)
    buckets.decode(subjects.decode(bytes, record))
end

-- Returns nil for a record that is damaged.
function records.find(name)
    local record = loaded[name]
    if record then
        return record
    end
    record = SubjectRecord.blank()
    if not pcall(decode, fetch(name), record) then
        return nil
    end
    record.name, loaded[name] = name, record
    return record
end

function records.get(name)
    return loaded[name] or records.find(name) or error({damaged = name})
end

-- Starts a damaged record afresh. The next call that needs its totals takes them from the ledger.
function records.mend(name)
    if not records.find(name) then
        fetched[name] = false
        local record = records.get(name)
        record.basis, unsaved[name] = Schema.NoBasis, record
    end
end

function records.mend_all(subject, limits)
    records.mend(subject)
    for index = 1, #limits do
        if limits[index].model ~= "" then
            records.mend(records.name_for(subject, limits[index].model))
        end
    end
end

-- Has the record written at flush(), as it is then.
function records.save(record)
    unsaved[record.name] = record
end

function records.retire(record)
    loaded[record.name], fetched[record.name], unsaved[record.name] = nil, false, nil
    store.defer("HDEL", "subjects", record.name)
end

function records.open(openings)
    for _, opening in ipairs(openings) do
        records.mend(opening.name)
        periods.open(loaded[opening.name], opening.missing)
        records.save(loaded[opening.name])
    end
end

-- Whether a calendar limit can rely on the record's totals. A record for one model of a subject that has used
-- nothing has nothing to learn from the ledger.
function records.is_open(record, owner, limit)
    if record.was_opened or records.trust_all or buckets.has_basis(record.basis, limit) then
        return true
    end
    local has_basis = owner.basis >= workspace.basis and string.byte(owner.name) ~= string.byte("k")
    if record ~= owner and has_basis and periods.is_unused(owner) and periods.is_unused(record) then
        record.basis, record.was_opened = math.max(workspace.stamp, workspace.basis), true
    end
    return record.was_opened
end

function records.flush()
    local words, count, write = {}, 0, SubjectRecord.write
    for name, record in pairs(unsaved) do
        if record.queue ~= nil then
            record.tickets = record.queue and cmsgpack.pack(record.queue) or ""
        end
        if record.relay_state then
            require("adaptive").save(record)
        end
        for index = 1, record.bucket_count do
            record[index].head = false
        end
        record.charges_endings = buckets.charge_endings(record)
        local earlier, last, tail = buckets.encode(record)
        words[count + 1], words[count + 2], count = name, write(record) .. earlier .. last .. tail, count + 2
    end
    store.send("HSET", KEY, words)
end

return records
