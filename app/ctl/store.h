#pragma once

#include "app/ctl/command.h"
#include "core/base/files.h"
#include "core/base/terminal.h"
#include "core/net/event_loop.h"
#include "core/redis/embedded_server.h"
#include "core/store/workspace.h"

namespace headgate::ctl {

/// The workspace that a command works on: in the Redis that was named, or else in the Local store.
class Store {
public:
    enum class Access { Reads, Writes };

    /// The Local store has no operator but its user, so a command migrates it first.
    enum class LocalFormat { Current, AsItIs };

    Store(const CommonOptions& options, Access access, LocalFormat format = LocalFormat::Current);

    const WorkspaceAddress& address() const { return address_; }
    std::string description() const;
    Workspace& workspace() { return workspace_; }
    const EventLoop& loop() const { return loop_; }

    template <typename Result>
    Result wait(Task<Result> task) {
        return loop_.wait(std::move(task));
    }

private:
    std::optional<EmbeddedRedis> local_;
    WorkspaceAddress address_;
    EventLoop loop_;
    Workspace workspace_;
};

/// What `reader` makes of a file, with the file's name before any complaint.
template <typename Reader>
auto readFile(const std::string& path, Reader reader) {
    try {
        return reader(userFileText(path));
    } catch (const BadInput& error) {
        throw BadInput("{}: {}", path == "-" ? "standard input" : path, error.what());
    }
}

} // namespace headgate::ctl
