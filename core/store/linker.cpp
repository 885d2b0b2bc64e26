#include "core/store/linker.h"

#include "core/base/files.h"
#include "core/store/lua_schema.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <vector>

namespace headgate {
namespace {

/// Names a module's functions in the constructor of its table, which would otherwise be built anew each time
/// that it doubles.
std::string withRoomForFunctions(std::string source) {
    static const RE2 definition(R"(\nfunction (\w+)\.(\w+)\()");
    std::string module;
    std::string fields;
    re2::StringPiece rest(source);
    for (std::string name; RE2::FindAndConsume(&rest, definition, &module, &name);) {
        fields += name + " = false, ";
    }
    const std::string constructor = fmt::format("local {} = {{", module);
    if (const std::size_t at = source.find(constructor); at != std::string::npos) {
        source.insert(at + constructor.size(), fields);
    }
    return source;
}

/// Redis has no require(), and keeps nothing of a script between runs. So all modules are branches of one
/// function, and a run pays only for those that it enters.
class Linker {
public:
    /// Replaces each name of a module or of the schema.
    std::string resolve(std::string source) {
        static const RE2 comment(R"( *--[^\n]*)");
        static const RE2 reference(R"re((require\("([\w/]+)"\)|\b([A-Z][a-z]\w*)\.(\w+)))re");
        RE2::GlobalReplace(&source, comment, "");
        source = withRoomForFunctions(withLocalsExpanded(std::move(source)));
        std::string resolved;
        re2::StringPiece rest(source);
        const char* copied = source.data();
        re2::StringPiece whole;
        for (std::string module, type, member;
             RE2::FindAndConsume(&rest, reference, &whole, &module, &type, &member);) {
            resolved.append(copied, whole.data());
            copied = rest.data();
            const std::optional<std::string> constant = luaConstant(std::string(whole));
            resolved += constant ? *constant : fmt::format("require({})", numberOf(module, type, member));
        }
        return resolved + copied;
    }

    std::string loader() const {
        return fmt::format(
            R"(local struct_pack, struct_unpack, unpack_limit = struct.pack, struct.unpack, cmsgpack.unpack_limit
local loaded, make = {{{}}}
local function require(number)
    local module = loaded[number]
    if not module then
        module = make(number)
        loaded[number] = module
    end
    return module
end
function make(number)
{}
end
)",
            fmt::join(std::vector<std::string_view>(bodies_.size(), "false"), ","),
            branches(0, bodies_.size()));
    }

private:
    std::size_t numberOf(const std::string& module, const std::string& type, const std::string& member) {
        const auto [entry, isNew] = numbers_.try_emplace(module + type + '.' + member, bodies_.size() + 1);
        if (isNew) {
            bodies_.emplace_back();
            const std::string folder = module.contains('/') ? "lua/" : "lua/modules/";
            std::string body =
                resolve(module.empty() ? luaCodec(type, member) : resourceText(folder + module + ".lua"));
            bodies_[entry->second - 1] = std::move(body);
        }
        return entry->second;
    }

    std::string branches(std::size_t first, std::size_t end) const {
        if (end - first <= 1) {
            return first == end ? "" : bodies_[first];
        }
        const std::size_t middle = (first + end) / 2;
        return fmt::format("if number <= {} then\n{}\nelse\n{}\nend", middle, branches(first, middle),
                           branches(middle, end));
    }

    std::map<std::string, std::size_t> numbers_;
    std::vector<std::string> bodies_;
};

} // namespace

Script linkScript(const std::string& name) {
    Linker linker;
    std::string source = linker.resolve(resourceText("lua/scripts/" + name + ".lua"));
    source.insert(source.find('\n') + 1, linker.loader());
    return Script(std::move(source));
}

} // namespace headgate
