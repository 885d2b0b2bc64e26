#!lua flags=no-writes
-- Returns the names of those of the given commands that this Redis user may not run. Some managed services lack the
-- function that tells; a missing right then shows when it is first needed.
local lacking = {}
for _, words in ipairs(rawget(redis, "acl_check_cmd") and cmsgpack.unpack(ARGV[1]) or {}) do
    lacking[#lacking + 1] = not redis.acl_check_cmd(unpack(words)) and string.lower(words[1]) or nil
end
return lacking
