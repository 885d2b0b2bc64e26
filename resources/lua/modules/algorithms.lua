-- The algorithms by their numbers. Each is loaded when it is first used.
local function load_algorithm(number)
    if number == Algorithm.TokenBucket then
        return require("algorithms/token_bucket")
    elseif number == Algorithm.SlidingWindow then
        return require("algorithms/sliding_window")
    elseif number == Algorithm.FixedWindow then
        return require("algorithms/fixed_window")
    elseif number == Algorithm.LeakyBucket then
        return require("algorithms/leaky_bucket")
    elseif number == Algorithm.Calendar then
        return require("algorithms/calendar")
    elseif number == Algorithm.Concurrency then
        return require("algorithms/concurrency")
    end
    error("no such algorithm")
end

return setmetatable({}, {
    __index = function(known, number)
        known[number] = load_algorithm(number)
        return known[number]
    end,
})
