#pragma once

#include "core/redis/address.h"

#include <QFile>

#include <memory>

namespace headgate {

/// A share in a private redis-server that listens only on a Unix socket in a folder of the user's own.
/// The server stops when the last share goes, even if that is by a crash. Making one blocks until the
/// server answers, and throws Error if it cannot be started.
class EmbeddedRedis {
public:
    /// A new server that saves nothing, in a folder that is removed after it.
    static EmbeddedRedis throwaway();

    /// The server that keeps its data in `folder`, started here if no other program has done so.
    static EmbeddedRedis persistent(const QString& folder);

    /// Where the Local store lives.
    static QString localFolder();

    const RedisAddress& address() const { return address_; }

    /// A sentence on what a power cut has lost, if starting the server found any. The log has it too.
    const std::string& loss() const { return loss_; }

private:
    EmbeddedRedis(const QString& folder, bool keepsData);

    std::unique_ptr<QFile> share_;
    RedisAddress address_;
    std::string loss_;
};

} // namespace headgate
