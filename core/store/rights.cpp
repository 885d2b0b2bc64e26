#include "core/store/rights.h"
#include "core/store/linker.h"
#include "core/store/packed.h"

namespace headgate {

Task<std::vector<std::string>> missingRights(Workspace& workspace, Role role) {
    static const Script script = linkScript("rights");
    const std::string key = workspace.key("meta");
    std::vector<std::vector<std::string>> commands{
        {"EVAL", "", "1", key},     {"EVALSHA", "", "1", key}, {"HSET", key, "", ""}, {"HDEL", key, ""},
        {"XADD", key, "*", "", ""}, {"ZADD", key, "0", ""},    {"ZREM", key, ""},     {"UNLINK", key}};
    if (role == Role::Gateway) {
        commands.push_back({"BZMPOP", "0", "1", key, "MIN"});
    }
    const Reply lacking = co_await workspace.redis().run(script, {key}, {pack(commands)});
    std::vector<std::string> rules;
    for (const Reply& name : lacking.items) {
        rules.push_back('+' + name.text);
    }
    co_return rules;
}

} // namespace headgate
