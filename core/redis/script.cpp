#include "core/redis/script.h"

#include "core/base/files.h"

#include <QCryptographicHash>
#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

namespace headgate {
namespace {

std::string sourceOf(const std::string& name) {
    return resourceText("lua/" + name + ".lua");
}

// Redis has no require(), so each module is evaluated once, ahead of its users, into a table.
std::string link(std::string source, std::set<std::string>& linked, std::string& modules) {
    static const RE2 requirement(R"re(require\("([\w/]+)"\))re");
    re2::StringPiece rest(source);
    for (std::string name; RE2::FindAndConsume(&rest, requirement, &name);) {
        if (linked.insert(name).second) {
            const std::string body = link(sourceOf(name), linked, modules);
            modules += fmt::format("modules[\"{}\"] = (function()\n{}end)()\n", name, body);
        }
    }
    RE2::GlobalReplace(&source, requirement, R"(modules["\1"])");
    return source;
}

} // namespace

Script::Script(const std::string& name) {
    std::set<std::string> linked;
    std::string modules = "local modules = {}\n";
    source = link(sourceOf(name), linked, modules);
    const std::size_t afterShebang = source.find('\n') + 1;
    readOnly = source.find("no-writes") < afterShebang;
    source.insert(afterShebang, modules);
    sha1 = QCryptographicHash::hash(source, QCryptographicHash::Sha1).toHex().toStdString();
}

} // namespace headgate
