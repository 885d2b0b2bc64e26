-- The numbers and positions that the scripts share with core/limiter. docs/redis.md describes the records.
return {
    FORMAT = 1,
    MICROS_PER_SECOND = 1000000,
    MICROS_PER_DAY = 86400 * 1000000,

    -- Units.
    REQUESTS = 0,
    TOKENS = 1,
    USD = 2,
    CONCURRENT = 3,

    -- The algorithms and the priority that need telling apart.
    TOKEN_BUCKET = 0,
    CALENDAR = 4,
    BATCH = 2,

    -- How a run ended.
    DONE = 0,
    NO_WORKSPACE = 1,
    NEWER_FORMAT = 2,
    WRONG_FRAME = 3,
    DUPLICATE = 4,
    CONFLICT = 5,

    -- Verdicts on a call.
    STALE_RULES = 0,
    KEY_EXPIRED = 1,
    TOO_LARGE = 2,
    USED_UP = 3,
    HELD_BY_OTHERS = 4,
    ADMITTED = 5,
    BEHIND_OTHERS = 6,
    AHEAD_OF_PACE = 7,
    PAUSED = 8,
    REPEATED = 9,

    -- How a call ended.
    REPORTED = 0,
    ESTIMATED = 1,
    UNCONFIRMED = 2,
    FAILED = 3,
    REFUSED = 4,
    RELEASED = 5,

    -- The fields of a subject that others read.
    BUCKETS = 4,
    TICKETS = 5,

    -- The fields of a bucket. Those from STATE on belong to its algorithm.
    ALGORITHM = 1,
    UNIT = 2,
    MODEL = 3,
    COUNTS_CACHED = 4,
    SPAN = 5,
    TAKEN_AT = 6,
    WOULD_REFUSE = 7,
    GRANTED = 8,
    GRANT_ENDS_AT = 9,
    REFILLED_AT = 10,
    STATE = 11,
}
