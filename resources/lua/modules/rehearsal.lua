-- Admits and ends the calls of a replay. The buckets and the verdicts are those of real calls, but a replay has
-- no holds to store, no journal and no other gateways. So it looks each record up once for all of a user's calls,
-- and has a bucket judged only if the call does not plainly fit.
local admit = require("admit")
local buckets = require("buckets")
local clock = require("clock")
local judge = require("judge")
local limits = require("limits")
local periods = require("periods")
local records = require("records")
local states = require("states")
local subjects = require("subjects")
local workspace = require("workspace")

local rehearsal = {}

local lists = limits.decode(workspace.envelope.lists)
local open, take, settle, read_offer = buckets.open, buckets.take, buckets.settle, ReplayOffer.next
local hold_in, book = subjects.hold, subjects.book
-- The offer at hand, which also stands for its hold and its bill; and the checks that it may fail.
local offer, doubtful = ReplayOffer.blank(), {}
offer.calls, offer.endless, offer.admitted_at = 1, math.huge, 0

function rehearsal.record(name)
    local record = records.get(name)
    records.save(record)
    return record
end

-- The records that the request's current user draws on with this choice. A subject's record for the model follows
-- its own.
local function list_records(request, choice)
    local found = {}
    for _, subject in ipairs(request.subjects) do
        if subject ~= "" then
            found[#found + 1] = rehearsal.record(subject)
            found[#found + 1] = choice.has_own_records and rehearsal.record(records.name_for(subject, choice.model))
                or nil
        end
    end
    found[#found + 1] = choice.subject ~= "" and rehearsal.record(choice.subject) or nil
    return found
end

-- A check is one limit and the place of its record in that list. It doubles as the state that is judged.
local function add_check(checks, party, owner_slot, limit)
    local unit, rules = limit.unit, limit.rules
    local check = {
        party = party, limit = limit, owner_slot = owner_slot, slot = owner_slot + (limit.model == "" and 0 or 1),
        taken_as = unit == Unit.Tokens and "tokens" or unit == Unit.Usd and "most_usd" or "calls",
    }
    -- Room alone does not settle it for a limit that spaces calls out.
    check.need_as = (rules.one_at_a_time or limit.paces) and "endless" or limit.holds_estimate and "estimate"
        or check.taken_as
    table.insert(checks, check)
    if rules.charge or limit.first_day then
        table.insert(rules.charge and checks.counting or checks.calendars, check)
    end
end

local function list_checks(request, choice, is_free)
    local checks, slot = {counting = {}, calendars = {}}, 1
    local function add(party, list)
        for _, limit in ipairs(lists[list]) do
            if (limit.model == "" or limit.model == choice.model) and not (is_free and limit.unit == Unit.Usd) then
                add_check(checks, party, slot, limit)
            end
        end
    end
    for party, subject in ipairs(request.subjects) do
        add(party, request.lists[party])
        slot = slot + (subject == "" and 0 or choice.has_own_records and 2 or 1)
    end
    add(#request.subjects + 1, choice.list)
    return checks
end

local function scale_limits_of_model(checks, request, choice)
    local scaled = require("adaptive").limits(choice.subject, lists[choice.list], choice.least_scale / 1e6,
        choice.most_scale / 1e6)
    for _, check in ipairs(checks) do
        check.limit = check.party > #request.subjects and scaled[check.limit.position] or check.limit
    end
end

local function checks_for(request, choice)
    local is_free = offer.most_usd == 0
    local name = is_free and "free_checks" or "checks"
    local checks = choice[name]
    if not checks then
        checks = list_checks(request, choice, is_free)
        choice[name], choice.records_by_user = checks, choice.records_by_user or {}
    end
    if choice.most_scale ~= 1e6 and choice.subject ~= "" then
        scale_limits_of_model(checks, request, choice)
    end
    return checks
end

-- Returns what judge.obstacle does.
local function find_obstacle(checks, found, request)
    local count = 0
    for index = 1, #checks do
        local check = checks[index]
        local bucket, used, held, capacity = open(found[check.slot], check.limit)
        check.bucket = bucket
        if used + held + offer[check.need_as] >= capacity then
            local owner = found[check.owner_slot]
            check.subject, check.owner, check.record = owner.name, owner, found[check.slot]
            check.used, check.held, check.capacity = used, held, capacity
            count = count + 1
            doubtful[count] = check
        end
    end
    if count > 0 then
        doubtful.count = count
        return judge.obstacle(doubtful, offer, request)
    end
end

local function take_all(checks, found)
    local counting, calendars = checks.counting, checks.calendars
    for index = 1, #counting do
        local check = counting[index]
        take(check.bucket, check.limit, 1, offer[check.taken_as])
    end
    for index = 1, #calendars do
        local check = calendars[index]
        local record = found[check.slot]
        if record.calendars ~= check.flags then -- Most records under one limit have the same flags.
            record.calendars = buckets.with_calendar(record.calendars, check.limit)
            check.flags = record.calendars
        end
    end
end

-- Notes where each choice's offer begins among the call's, and returns the choices in the order of trial.
local function choices_of(request, offers)
    local at = 0
    for _, choice in ipairs(request.offers) do
        choice.offer_at, at = at, read_offer(offers, at, offer)
        choice.likely_usd = offer.likely_usd
    end
    return admit.in_order_of_trial(request, lists)
end

-- Takes for the first choice that fits, and returns that and its records. Or else it returns the choice that came
-- nearest, with the states that keep the call out for longest and that it should wait for first.
function rehearsal.admit(request, user, offers)
    request.subjects[1] = user
    local choices, nearest = request.offers, nil
    if choices[2] and offers ~= "" then
        choices = choices_of(request, offers)
    end
    for index = 1, #choices do
        local choice = choices[index]
        if offers ~= "" then
            read_offer(offers, choice.offer_at or 0, offer)
        end
        local checks = checks_for(request, choice)
        local found = choice.records_by_user[user]
        if not found then
            found = list_records(request, choice)
            choice.records_by_user[user] = found
        end
        local worst, first = find_obstacle(checks, found, request)
        if not worst then
            take_all(checks, found)
            return choice, found
        end
        choice.worst, choice.first = worst, first
        nearest = (not nearest or worst.wait < nearest.worst.wait) and choice or nearest
    end
    return nearest
end

-- For the call that was last kept out: when time alone may have made room on any of its choices, if it can.
function rehearsal.until_worth_asking(request)
    local least, choices = nil, request.offers
    for index = 1, #choices do
        local choice = choices[index]
        local wait = choice.worst.verdict ~= Verdict.TooLarge and states.until_worth_asking(choice.first)
        least = wait and (not least or wait < least) and wait or least
    end
    return least
end

-- Has the call that was last admitted hold what it may use.
function rehearsal.hold(found)
    local tokens, usd, estimate = offer.tokens, offer.most_usd, offer.estimate
    for index = 1, #found do
        hold_in(found[index], 1, tokens, usd, estimate)
    end
end

-- Puts a call's bill in the place of its hold.
function rehearsal.settle(found, offers, offer_at, admitted_at, day)
    read_offer(offers, offer_at, offer)
    offer.admitted_at = admitted_at
    local tokens, usd, estimate, is_of_today = -offer.tokens, -offer.most_usd, -offer.estimate, day == clock.day
    local used, cached, cost = offer.input + offer.output, offer.cached, offer.usd
    for index = 1, #found do
        local record = found[index]
        if is_of_today then
            hold_in(record, -1, tokens, usd, estimate)
            book(record, 1, used, cached, cost)
        else
            periods.hold(record, day, -1, tokens, usd, estimate)
            periods.book(record, day, 0, 1, used, cached, cost)
        end
        for position = 1, record.bucket_count do
            if record[position].unit ~= Unit.Requests then -- A request was charged in full at its admission.
                settle(record[position], offer, offer)
            end
        end
    end
end

-- The highest share spent of the budgets that the user's calls draw on, in millionths.
function rehearsal.budget_used(request, user)
    local most = 0
    request.subjects[1] = user
    for index, subject in ipairs(request.subjects) do
        most = math.max(most, states.budget_used(subject, lists[request.lists[index]]))
    end
    return most
end

return rehearsal
