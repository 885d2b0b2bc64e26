-- At most the amount in flight. A call holds its place until it settles, and then leaves nothing behind.
local concurrency = {read = Bucket.read, pieces = Bucket.pieces}

function concurrency.used()
    return 0
end

return concurrency
