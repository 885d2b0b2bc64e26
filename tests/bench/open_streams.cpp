#include "tests/bench/parts.h"
#include "tests/bench/rig.h"
#include "tests/support/certificates.h"
#include "tests/support/http_call.h"

#include <sys/resource.h>

namespace headgate::test {
namespace {

void holdStreamsOpen(const char* name, Rig& rig) {
    constexpr rlim_t spareFiles = 500;
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const std::size_t count = std::min<rlim_t>(10'000, (files.rlim_cur - spareFiles) / 2);
    const Load newCalls{.calls = 3000, .users = endUsers};
    const Duration alone = runLoad(rig.relay.target(), newCalls).latency.p99;
    rig.populate(endUsers);

    const std::int64_t before = rig.gateway.residentKibibytes();
    std::vector<std::unique_ptr<HttpCall>> streams;
    Chat chat{.key = rig.through.key,
              .fields = fmt::format(R"("max_tokens":{},"stream":true)", capOfOpenStreams),
              .prompt = std::string(newCalls.promptBytes, 'x')};
    while (streams.size() < count) {
        chat.headers["x-headgate-user"] = fmt::format("user-{}", streams.size());
        streams.emplace_back(std::make_unique<HttpCall>(rig.through.url.endpoint, chat.wire()))
            ->readUntil("data:");
    }
    fmt::print("  {}: {} open, {:.1f} KB each; a new call's added p99 is {:.2f} ms\n", name, count,
               static_cast<double>(rig.gateway.residentKibibytes() - before) * 1.024 /
                   static_cast<double>(count),
               milliseconds(runLoad(rig.through, newCalls).latency.p99 - alone));
    rig.relay.release();
}

} // namespace

void benchOpenStreams() {
    fmt::print("Open streams\n");
    {
        Rig rig;
        holdStreamsOpen("A plain relay", rig);
    }
    Certificates folder;
    folder.certify("relay", "IP:127.0.0.1");
    qputenv("SSL_CERT_FILE", folder.filePath("authority.pem").toUtf8());
    Rig rig({.host = "127.0.0.1",
             .tls = true,
             .tlsFiles = {.certificate = folder.filePath("relay.pem").toStdString(),
                          .key = folder.filePath("relay.key").toStdString()}});
    holdStreamsOpen("A TLS relay", rig);
}

} // namespace headgate::test
