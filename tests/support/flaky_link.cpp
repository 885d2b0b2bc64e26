#include "tests/support/flaky_link.h"

namespace headgate::test {

FlakyLink::FlakyLink(Endpoint redis) : redis_(std::move(redis)) {
    loop_.post([this] { tasks_.spawn(serve()); });
}

Task<> FlakyLink::pass(Stream& from, Stream& to, Fault dropsOn) {
    Event delay(loop_.executor());
    try {
        while (true) {
            const bool isOpen = co_await from.receive();
            if (Fault due = dropsOn; !isOpen || fault_.compare_exchange_strong(due, Fault::None)) {
                break;
            }
            if (dropsOn == Fault::LoseReply) {
                co_await delay.wait(replyDelay_);
            }
            co_await to.write(from.unread());
            from.consume(from.unread().size());
        }
    } catch (const NetError&) {
        // The other direction closed both ends.
    }
    from.close();
    to.close();
}

Task<> FlakyLink::link(Stream client) {
    clients_.insert(&client);
    try {
        Stream server = co_await Stream::connect(redis_, 5s);
        server.expireAfter(24h);
        TaskGroup directions(loop_.executor());
        directions.spawn(pass(client, server, Fault::LoseCommand));
        directions.spawn(pass(server, client, Fault::LoseReply));
        co_await directions.join();
    } catch (const NetError&) {
        // Redis is down, and the client finds its connection closed.
    }
    clients_.erase(&client);
}

Task<> FlakyLink::serve() {
    while (true) {
        std::optional<Stream> client = co_await listener_.accept(loop_.executor());
        if (!client) {
            co_return;
        }
        tasks_.spawn(link(std::move(*client)));
    }
}

Task<> FlakyLink::stop() {
    listener_.close();
    for (Stream* client : clients_) {
        client->close();
    }
    co_await tasks_.join();
}

} // namespace headgate::test
