#!lua flags=no-writes
-- Returns the names of those of the given commands that this Redis user may not run.
local lacking = {}
for _, words in ipairs(cmsgpack.unpack(ARGV[1])) do
    lacking[#lacking + 1] = not redis.acl_check_cmd(unpack(words)) and string.lower(words[1]) or nil
end
return lacking
