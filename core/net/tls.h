#pragma once

#include "core/net/endpoint.h"

#include <boost/asio/ssl/context.hpp>

namespace headgate {

enum class TlsSide { Client, Server };

/// One for each set of files, which are read when it is first asked for. Throws BadInput if they cannot be
/// used.
boost::asio::ssl::context& tlsContext(TlsSide side, const TlsFiles& files);

} // namespace headgate
