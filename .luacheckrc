-- Redis embeds Lua 5.1.
std = "lua51"
read_globals = {"redis", "cmsgpack", "KEYS", "ARGV"}
max_line_length = 120
