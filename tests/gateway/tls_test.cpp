#include "tests/support/certificates.h"
#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"

#include <QSslKey>
#include <QSslServer>

#include <future>

namespace headgate::test {

class TlsTest : public QObject {
    Q_OBJECT

    Certificates folder_;

    QSslConfiguration configurationFor(const QString& name) {
        QFile key(folder_.filePath(name + ".key"));
        key.open(QIODevice::ReadOnly);
        QSslConfiguration configuration = QSslConfiguration::defaultConfiguration();
        configuration.setPrivateKey(QSslKey(&key, QSsl::Rsa));
        configuration.setLocalCertificateChain(QSslCertificate::fromPath(folder_.filePath(name + ".pem")));
        configuration.setPeerVerifyMode(QSslSocket::VerifyNone);
        return configuration;
    }

    static void passBytes(QTcpSocket* from, QTcpSocket* to) {
        connect(from, &QTcpSocket::readyRead, to, [from, to] { to->write(from->readAll()); });
    }

    static void join(QTcpSocket* outer, std::uint16_t port) {
        auto* inner = new QTcpSocket(outer);
        inner->connectToHost(QHostAddress::LocalHost, port);
        passBytes(outer, inner);
        passBytes(inner, outer);
    }

    /// A proxy for the login "me:p@ss", whose every tunnel leads to one port.
    static void tunnel(QTcpSocket* caller, std::uint16_t port, QStringList& requests) {
        connect(
            caller, &QTcpSocket::readyRead, caller,
            [caller, port, &requests] {
                requests.append(caller->readAll());
                const bool isKnown = requests.last().contains("proxy-authorization: Basic bWU6cEBzcw==");
                caller->write(isKnown ? "HTTP/1.1 200 Connection established\r\n\r\n"
                                      : "HTTP/1.1 407 Who?\r\n\r\n");
                if (isKnown) {
                    join(caller, port);
                }
            },
            Qt::SingleShotConnection);
    }

private Q_SLOTS:
    void initTestCase() {
        cleanup();
        folder_.certify("by-name", "DNS:localhost");
        folder_.certify("by-address", "IP:127.0.0.1");
        folder_.certify("stranger", "DNS:localhost", true);
        qputenv("SSL_CERT_FILE", folder_.filePath("authority.pem").toUtf8());
    }

    void cleanup() {
        for (const char* name : {"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"}) {
            qunsetenv(name);
        }
    }

    void aRelayIsReachedThroughTheProxyUnlessItIsExempt() {
        QSslServer front;
        front.setSslConfiguration(configurationFor("by-name"));
        QTcpServer proxy;
        QVERIFY(front.listen(QHostAddress::LocalHost) && proxy.listen(QHostAddress::LocalHost));
        QStringList tunnels;
        connect(&proxy, &QTcpServer::newConnection, &proxy,
                [&] { tunnel(proxy.nextPendingConnection(), front.serverPort(), tunnels); });
        const std::string url = fmt::format("https://localhost:{}/v1", front.serverPort());
        const auto callTwice = [&](const char* login) {
            qputenv("HTTPS_PROXY", fmt::format("http://{}@127.0.0.1:{}", login, proxy.serverPort()).c_str());
            const TestGateway rig(withModels(""), [&](GatewayOptions& options) {
                options.relays["default"] = ApiTarget::parse(url, "relay-secret");
            });
            const QObject forThisRelay;
            connect(&front, &QSslServer::pendingConnectionAvailable, &forThisRelay,
                    [&] { join(front.nextPendingConnection(), rig.relay.target().url.endpoint.port); });
            auto calls = std::async(std::launch::async, [&] { return rig.send(), rig.send(); });
            const bool ended =
                QTest::qWaitFor([&] { return calls.wait_for(0s) == std::future_status::ready; }, 30'000);
            return ended ? calls.get() : HttpResult();
        };
        QCOMPARE(callTwice("me:p%40ss").status, 200);
        QCOMPARE(tunnels.size(), 1);
        QVERIFY(tunnels.first().startsWith(QString("CONNECT localhost:%1 HTTP/1.1").arg(front.serverPort())));
        CHECK_CONTAINS(callTwice("me:wrong").errorMessage(), "failed: it answered 407");

        tunnels.clear();
        qputenv("NO_PROXY", "example.com, localhost");
        QCOMPARE(callTwice("me:wrong").status, 200);
        QVERIFY(tunnels.isEmpty());
    }

    void noProxyIsReadAsOtherProgramsReadIt() {
        const auto exempts = [](const char* list, const char* host) {
            return isExemptFromProxy({host, 443}, list);
        };
        for (const char* list :
             {"*", "example.com", ".example.com", "*.example.com", "a.org API.Example.com:443"}) {
            QVERIFY2(exempts(list, "api.example.com"), list);
        }
        for (const char* list : {"", ",", "ample.com", "api.example.com:8443", "api", "10.0.0.0/8"}) {
            QVERIFY2(!exempts(list, "api.example.com"), list);
        }
        QVERIFY(exempts("10.0.0.0/8", "10.1.2.3") && exempts("::1", "::1") &&
                !exempts("10.1.2.3", "10.1.2.30"));
        qputenv("HTTPS_PROXY", "socks5://me:secret@127.0.0.1:1");
        const std::string objection =
            failureOf<BadInput>([] { ApiTarget::parse("https://localhost/v1", ""); });
        QVERIFY(objection.starts_with("HTTPS_PROXY must be") && !objection.contains("secret"));
        QVERIFY(!ApiTarget::parse("http://localhost/v1", "").proxy);
    }

    void aRelayIsCalledOnlyIfItsCertificateIsRight_data() {
        QTest::addColumn<QString>("certificate");
        QTest::addColumn<QString>("host");
        QTest::addColumn<QString>("objection");
        QTest::newRow("right name") << "by-name"
                                    << "localhost"
                                    << "";
        QTest::newRow("right address") << "by-address"
                                       << "127.0.0.1"
                                       << "";
        QTest::newRow("wrong name") << "by-address"
                                    << "localhost"
                                    << "hostname mismatch";
        QTest::newRow("wrong address") << "by-name"
                                       << "127.0.0.1"
                                       << "IP address mismatch";
        QTest::newRow("unknown authority") << "stranger"
                                           << "localhost"
                                           << "self-signed";
    }

    void aRelayIsCalledOnlyIfItsCertificateIsRight() {
        QFETCH(const QString, certificate);
        QFETCH(const QString, host);
        QFETCH(const QString, objection);
        QSslServer front;
        front.setSslConfiguration(configurationFor(certificate));
        QVERIFY(front.listen(QHostAddress::LocalHost));
        const TestGateway rig(withModels(""), [&](GatewayOptions& options) {
            options.relays["default"].url =
                BaseUrl::parse(fmt::format("https://{}:{}/v1", host.toStdString(), front.serverPort()));
        });
        int connections = 0;
        connect(&front, &QSslServer::pendingConnectionAvailable, &front, [&] {
            join(front.nextPendingConnection(), rig.relay.target().url.endpoint.port);
            ++connections;
        });

        auto calls = std::async(std::launch::async, [&] {
            return std::pair(rig.send(), rig.send({.fields = R"("stream":true)"}));
        });
        QTRY_VERIFY_WITH_TIMEOUT(calls.wait_for(0s) == std::future_status::ready, 30'000);
        const auto [plain, streamed] = calls.get();
        if (objection.isEmpty()) {
            QCOMPARE(plain.header("x-headgate-cost-usd"), "0.00012");
            QVERIFY(streamed.body.ends_with("[DONE]\n\n"));
            QCOMPARE(connections, 1);
        } else {
            QCOMPARE(plain.status, 502);
            CHECK_CONTAINS(plain.errorMessage(), "certificate is not trusted: " + objection);
            QCOMPARE(rig.relay.count(), 0);
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::TlsTest)
#include "tls_test.moc"
