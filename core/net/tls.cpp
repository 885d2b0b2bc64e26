#include "core/net/tls.h"

#include "core/base/error.h"

#include <map>
#include <mutex>

namespace headgate {
namespace {

using boost::asio::ssl::context;

context contextWith(TlsSide side, const TlsFiles& files) {
    context made(side == TlsSide::Client ? context::tls_client : context::tls_server);
    SSL_CTX_set_min_proto_version(made.native_handle(), TLS1_2_VERSION);
    // Without this, OpenSSL would ask for an encrypted key's password on the terminal.
    made.set_password_callback([](std::size_t, context::password_purpose) { return std::string(); });
    boost::system::error_code error;
    const auto check = [&](std::string_view kind, const std::string& path) {
        if (error) {
            throw BadInput("Cannot use {} as the TLS {} ({}); give a PEM file that can be read.", path, kind,
                           error.message());
        }
    };
    if (!files.authority.empty()) {
        made.load_verify_file(files.authority, error);
        check("authority", files.authority);
    } else if (side == TlsSide::Client) {
        made.set_default_verify_paths();
    }
    if (!files.certificate.empty()) {
        made.use_certificate_chain_file(files.certificate, error);
        check("certificate", files.certificate);
        const std::string& key = files.key.empty() ? files.certificate : files.key;
        made.use_private_key_file(key, context::pem, error);
        check("key of that certificate", key);
    }
    made.set_verify_mode(side == TlsSide::Client ? boost::asio::ssl::verify_peer
                                                 : boost::asio::ssl::verify_none);
    return made;
}

} // namespace

context& tlsContext(TlsSide side, const TlsFiles& files) {
    static std::mutex mutex;
    static std::map<std::pair<TlsSide, TlsFiles>, context> contexts;
    const std::scoped_lock lock(mutex);
    const auto known = contexts.find({side, files});
    return known != contexts.end()
               ? known->second
               : contexts.emplace(std::pair(side, files), contextWith(side, files)).first->second;
}

} // namespace headgate
