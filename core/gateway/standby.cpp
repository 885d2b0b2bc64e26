#include "core/gateway/standby.h"

#include "core/gateway/api_error.h"
#include "core/http/json.h"

namespace headgate {

Standby::Standby(const Endpoint& listen, std::string reason)
    : reason_(std::move(reason)), listener_(loop_.executor(), listen),
      server_(loop_.executor(), [this](Exchange& exchange) { return answer(exchange); }),
      accepting_(loop_.executor()) {
    loop_.post([this] { accepting_.spawn(HttpServer::acceptAll(listener_, {&server_})); });
}

Standby::~Standby() {
    loop_.wait(stop());
}

void Standby::setReason(std::string reason) {
    loop_.post([this, text = std::move(reason)] { reason_ = text; });
}

Task<> Standby::answer(Exchange& exchange) {
    const Response response = exchange.path() == "/healthz"
                                  ? jsonResponse(200, R"({"status":"ok"})")
                                  : ApiError(503, "migrating", "{}", reason_).response(vendorOf(exchange));
    co_await exchange.respond(response);
}

Task<> Standby::stop() {
    listener_.close();
    co_await accepting_.join();
    co_await server_.stop(0s);
}

} // namespace headgate
