-- Redis embeds Lua 5.1.
std = "lua51"
read_globals = {"redis", "cmsgpack", "struct", "KEYS", "ARGV"}
-- Capitalised names come from the schema. The linker replaces each, and refuses one that it does not know.
ignore = {"113/[A-Z][a-z].*"}
max_line_length = 120
