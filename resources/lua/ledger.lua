-- Usage totals by day and by month. A subject's record has a row for each model; a user's also tells
-- apart the plan and team that it was in. Rows without those two only add up other users' calls.
local clock = require("clock")
local codes = require("codes")
local store = require("store")

local ledger = {}

local MODEL, PLAN, TEAM, REQUESTS, REFUSED, FAILED, INPUT, OUTPUT, CACHED = 1, 2, 3, 4, 5, 6, 7, 8, 9
-- Each sum of money takes two fields, millions of dollars and then nano-dollars, to stay exact past 2^53.
local SPENT, ESTIMATED, UNCONFIRMED = 10, 12, 14
local NANOS_PER_MILLION = 1e15

local MODEL_MARK = string.byte("m")

-- By period: the rows that this run has read, the subjects whose rows it will save, and the users booked.
local known, saved, ranked = {}, {}, {}

local function is_model(subject)
    return string.byte(subject) == MODEL_MARK
end

-- Everyone's totals are kept for longer than the users', and serve the models as well.
local function place(period, subject)
    if subject == "*" or is_model(subject) then
        return "totals", period
    end
    return "ledger:" .. period, subject
end

local function rows_of(period, subject)
    if not known[period] then
        known[period], saved[period] = {}, {}
    end
    local rows = known[period][subject]
    if not rows then
        local hash, field = place(period, subject)
        rows = store.get(hash, field) or store.remember(hash, field, {})
        known[period][subject] = rows
    end
    return rows
end

ledger.rows = rows_of

-- A model has no rows of its own.
function ledger.today(subject)
    return is_model(subject) and {} or rows_of(clock.day, subject)
end

local function money(row, field)
    return row[field] * NANOS_PER_MILLION + row[field + 1]
end

local function add_money(row, field, nanos)
    local sum = row[field + 1] + nanos
    if sum < 0 or sum >= NANOS_PER_MILLION then
        local carry = math.floor(sum / NANOS_PER_MILLION)
        row[field], sum = row[field] + carry, sum - carry * NANOS_PER_MILLION
    end
    row[field + 1] = sum
end

-- What a subject used in a period, on one model or, if that is false, on all.
function ledger.total(period, subject, unit, model, counts_cached)
    local sum, rows = 0, rows_of(period, subject)
    for index = 1, #rows do
        local row = rows[index]
        if not model or row[MODEL] == model then
            if unit == codes.USD then
                sum = sum + money(row, SPENT)
            elseif unit == codes.TOKENS then
                sum = sum + row[INPUT] + row[OUTPUT] - (counts_cached and 0 or row[CACHED])
            else
                sum = sum + row[REQUESTS]
            end
        end
    end
    return sum
end

local function row_for(period, subject, model, plan, team)
    local rows = rows_of(period, subject)
    if not saved[period][subject] then
        saved[period][subject] = true
        local hash, field = place(period, subject)
        store.put(hash, field, rows)
    end
    for index = 1, #rows do
        local row = rows[index]
        if row[MODEL] == model and row[PLAN] == plan and row[TEAM] == team then
            return row
        end
    end
    rows[#rows + 1] = {model, plan, team, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
    return rows[#rows]
end

local function add(row, bill, sign)
    local counter = bill.outcome == codes.REFUSED and REFUSED or REQUESTS
    row[counter] = row[counter] + sign
    row[INPUT] = row[INPUT] + sign * bill.input
    row[OUTPUT] = row[OUTPUT] + sign * bill.output
    row[CACHED] = row[CACHED] + sign * bill.cached
    add_money(row, SPENT, sign * bill.usd)
    if bill.outcome == codes.ESTIMATED then
        add_money(row, ESTIMATED, sign * bill.usd)
    elseif bill.outcome == codes.UNCONFIRMED then
        add_money(row, UNCONFIRMED, sign * bill.usd)
    elseif bill.outcome == codes.FAILED then
        row[FAILED] = row[FAILED] + sign
    end
end

-- Starts a replay's ledger with so many requests, and one bill for them all.
function ledger.carry_in(period, subject, model, requests, bill)
    local row = row_for(period, subject, model, false, false)
    add(row, bill, 1)
    row[REQUESTS] = requests
end

local function book_in(period, call, bill, sign)
    local subjects = call.subjects
    add(row_for(period, subjects[1], call.model, call.plan, call.team), bill, sign)
    for index = 2, #subjects do
        if not is_model(subjects[index]) then
            add(row_for(period, subjects[index], call.model, false, false), bill, sign)
        end
    end
    if call.route then
        add(row_for(period, "r:" .. call.route, call.model, false, false), bill, sign)
    end
    ranked[period] = ranked[period] or {}
    ranked[period][subjects[1]] = true
end

-- Adds a call's bill to the day and month of its admission; a sign of -1 takes it out again.
function ledger.book(call, bill, sign)
    book_in(call.day, call, bill, sign)
    book_in(string.sub(call.day, 1, #"2027-01"), call, bill, sign)
end

-- Moves the users who were booked in this run to their new places in the rankings by spend.
function ledger.rank()
    for period, users in pairs(ranked) do
        local scores = {}
        for user in pairs(users) do
            local spent = 0
            for _, row in ipairs(rows_of(period, user)) do
                spent = spent + (row[PLAN] and money(row, SPENT) or 0)
            end
            scores[#scores + 1] = store.integer(spent)
            scores[#scores + 1] = user
        end
        store.defer("ZADD", "ranking:" .. period, unpack(scores))
    end
end

return ledger
