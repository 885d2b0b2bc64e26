#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"

#include <QSslKey>
#include <QSslServer>
#include <QTemporaryDir>

#include <future>

namespace headgate::test {

class TlsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    /// Makes NAME.key and NAME.pem, signed by "authority" or else by itself.
    int certify(const QString& name, const QString& alternativeName = {}, bool selfSigned = false) {
        QStringList arguments{"req",
                              "-x509",
                              "-newkey",
                              "rsa:2048",
                              "-nodes",
                              "-days",
                              "2",
                              "-subj",
                              "/CN=" + name,
                              "-keyout",
                              folder_.filePath(name + ".key"),
                              "-out",
                              folder_.filePath(name + ".pem")};
        if (!alternativeName.isEmpty()) {
            arguments << "-addext"
                      << "subjectAltName=" + alternativeName;
        }
        if (!selfSigned) {
            arguments << "-CA" << folder_.filePath("authority.pem") << "-CAkey"
                      << folder_.filePath("authority.key");
        }
        return Program("openssl", arguments).finish().status;
    }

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

private Q_SLOTS:
    void initTestCase() {
        QCOMPARE(certify("authority", {}, true), 0);
        QCOMPARE(certify("by-name", "DNS:localhost"), 0);
        QCOMPARE(certify("by-address", "IP:127.0.0.1"), 0);
        QCOMPARE(certify("stranger", "DNS:localhost", true), 0);
        qputenv("SSL_CERT_FILE", folder_.filePath("authority.pem").toUtf8());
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
            QTcpSocket* outer = front.nextPendingConnection();
            auto* inner = new QTcpSocket(outer);
            inner->connectToHost(QHostAddress::LocalHost, rig.relay.target().url.endpoint.port);
            passBytes(outer, inner);
            passBytes(inner, outer);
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
