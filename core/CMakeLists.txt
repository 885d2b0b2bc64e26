# Each library may use only those above it.
headgate_library(base
    PUBLIC Qt6::Core fmt::fmt
    PRIVATE yaml-cpp PkgConfig::re2)
headgate_library(policy
    PUBLIC headgate_base
    PRIVATE yaml-cpp PkgConfig::re2
    RESOURCES catalogue.yaml starter-policy.yaml)
headgate_library(net
    PUBLIC headgate_base Boost::headers
    PRIVATE OpenSSL::SSL OpenSSL::Crypto Qt6::Network spdlog::spdlog)
headgate_library(http
    PUBLIC headgate_net
    PRIVATE Boost::iostreams Qt6::Network simdjson::simdjson)
headgate_library(redis
    PUBLIC headgate_net
    PRIVATE PkgConfig::hiredis PkgConfig::re2
    RESOURCES lua/*.lua redis-keeper.sh)
headgate_library(store
    PUBLIC headgate_redis headgate_policy
    PRIVATE ${MSGPUCK_LIBRARY} PkgConfig::re2)
headgate_library(ledger
    PUBLIC headgate_store)
headgate_library(queue
    PUBLIC headgate_store)
headgate_library(limiter
    PUBLIC headgate_ledger headgate_queue)
target_compile_definitions(headgate_limiter PRIVATE HEADGATE_VERSION="${PROJECT_VERSION}")
headgate_library(migration
    PUBLIC headgate_limiter
    PRIVATE ${MSGPUCK_LIBRARY})
headgate_library(admin
    PUBLIC headgate_migration)
headgate_library(billing
    PUBLIC headgate_admin
    PRIVATE PkgConfig::re2)
headgate_library(relay
    PUBLIC headgate_http headgate_policy
    PRIVATE simdjson::simdjson)
headgate_library(gateway
    PUBLIC headgate_limiter headgate_relay
    PRIVATE PkgConfig::prometheus)
headgate_library(trends
    PUBLIC headgate_limiter)
headgate_library(alerts
    PUBLIC headgate_trends headgate_relay)
headgate_library(watch
    PUBLIC headgate_trends headgate_http
    PRIVATE PkgConfig::re2
    RESOURCES watch-preset.yaml)
headgate_library(spend
    PUBLIC headgate_trends headgate_admin)
headgate_library(doctor
    PUBLIC headgate_admin headgate_relay)
headgate_library(monitor
    PUBLIC headgate_gateway headgate_admin headgate_alerts headgate_watch)
headgate_library(replay
    PUBLIC headgate_gateway headgate_admin)
headgate_library(client QOBJECTS
    PUBLIC headgate_gateway
    PRIVATE Qt6::Network simdjson::simdjson)
headgate_library(demo
    PUBLIC headgate_gateway headgate_admin
    RESOURCES demo-policy.yaml)
headgate_library(session QOBJECTS
    PUBLIC headgate_monitor headgate_spend headgate_doctor headgate_replay headgate_client headgate_demo
           headgate_billing)
