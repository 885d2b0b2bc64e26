#include "app/ctl/store.h"

#include "core/migration/migration.h"

namespace headgate::ctl {

Store::Store(const CommonOptions& options, Access access, LocalFormat format)
    : local_(options.redis.empty() ? std::optional(EmbeddedRedis::persistent(EmbeddedRedis::localFolder()))
                                   : std::nullopt),
      address_{local_ ? local_->address() : RedisAddress::parse(options.redis), options.workspace},
      workspace_(address_) {
    if (access == Access::Writes) {
        printErr("{}\n", description());
    }
    if (local_ && format == LocalFormat::Current) {
        wait(migrateUnlessInUse(workspace_));
    }
}

std::string Store::description() const {
    return fmt::format("Using workspace '{}' in {}.", address_.name,
                       local_ ? "the Local store, " + EmbeddedRedis::localFolder().toStdString()
                              : address_.redis.text());
}

} // namespace headgate::ctl
