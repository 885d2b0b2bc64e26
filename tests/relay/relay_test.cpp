#include "core/relay/chat_request.h"
#include "core/relay/event_stream.h"
#include "core/relay/reply_meter.h"
#include "tests/support/check.h"

#include <rapidcheck.h>

namespace headgate::test {
namespace {

ChatRequest requestWith(const std::string& fields) {
    return ChatRequest(R"({"model":"m","messages":[],)" + fields + "}");
}

std::string usageIn(std::initializer_list<const char*> events) {
    ReplyMeter meter;
    for (const char* event : events) {
        meter.read(event);
    }
    const std::optional<Usage>& usage = meter.reported();
    return usage ? fmt::format("{} in, {} out, {} cached", usage->input, usage->output, usage->cached)
                 : "none";
}

} // namespace

class RelayTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anAmbiguousRequestIsRefused() {
        for (const char* fields :
             {R"("max_tokens":-1)", R"("max_tokens":0)", R"("max_tokens":1.5)", R"("max_tokens":"9")",
              R"("max_tokens":1e99)", R"("max_tokens":1,"max_tokens":9999)", R"("MAX_TOKENS":9999)",
              R"("mod\u0065l":"n")", R"("n":-2)", R"("n":1000)", R"("stream":"yes")", R"("stream_options":7)",
              R"("user":{})", R"("x":tru)"}) {
            QVERIFY2(!failureOf<BadInput>([&] { requestWith(fields); }).empty(), fields);
        }
        for (const char* body : {"", "[]", "{}", R"({"model":"m"})", R"({"model":"m","messages":[7]})",
                                 R"({"model":"m\n","messages":[]})"}) {
            QVERIFY2(!failureOf<BadInput>([&] { return ChatRequest(body); }).empty(), body);
        }
        QVERIFY(!failureOf<BadInput>([] {
                     requestWith("\"x\":" + std::string(100'000, '[') + std::string(100'000, ']'));
                 }).empty());
    }

    void theLargerOfTwoCapsCounts() {
        QCOMPARE(requestWith(R"("max_tokens":5,"max_completion_tokens":70.0)").cap(), 70);
        QCOMPARE(requestWith(R"("max_tokens":null)").cap(), std::nullopt);
    }

    void inputIsMeasuredByItsTextAndNotItsAttachments() {
        const Model model;
        const ChatRequest image(fmt::format(
            R"({{"model":"m","messages":[{{"role":"user","content":[{{"type":"text","text":"what?"}},)"
            R"({{"type":"image_url","image_url":{{"url":"data:{}"}}}}]}}]}})",
            std::string(1'000'000, 'A')));
        QCOMPARE(image.inputAtMost(model), 22 + model.attachmentTokens + 64);
        QVERIFY(image.hasImages);
        QCOMPARE(image.prompt, "what?");

        const ChatRequest chinese(
            R"({"model":"m","messages":[{"role":"user","content":"用一句话解释令牌桶"}]})");
        QCOMPARE(chinese.inputLikely(model), 10);
        QCOMPARE(chinese.inputAtMost(model), 31 + 64);
        QCOMPARE(requestWith(R"("tools":[{"name":"f"}])").inputAtMost(model), 14 + 1024);
    }

    void theBodyChangesOnlyWhereItMust() {
        const std::string body = "{ \"x\" : [1.10, \"}\\\",\"] ,\n\"model\":\"tier\", \"messages\":[], "
                                 "\"max_completion_tokens\": 9 }\n";
        const ChatRequest request(body);
        QCOMPARE(request.bodyFor({}, "tier", std::nullopt), body);
        QCOMPARE(request.bodyFor({.capField = CapField::MaxCompletionTokens}, "tier", 9), body);
        QCOMPARE(request.bodyFor({}, "m", 7), "{\"x\" : [1.10, \"}\\\",\"] ,"
                                              R"("messages":[],"model":"m","max_tokens":7})");

        const ChatRequest stream =
            requestWith(R"("stream":true,"stream_options":{"keep":1,"include_usage":false})");
        CHECK_CONTAINS(stream.bodyFor({}, "m", std::nullopt),
                       R"("stream_options":{"keep":1,"include_usage":true})");
        QCOMPARE(stream.bodyFor({.askForUsage = false}, "m", std::nullopt), stream.body);
    }

    void usageIsFoundWhereverRelaysPutIt() {
        QCOMPARE(
            usageIn(
                {"\n\n"
                 R"({"usage":{"prompt_tokens":17,"completion_tokens":482,"completion_tokens_details":{"reasoning_tokens":448}}})"}),
            "17 in, 482 out, 0 cached");
        QCOMPARE(
            usageIn(
                {R"({"usage":{"prompt_tokens":9,"completion_tokens":3,"total_tokens":105,"prompt_tokens_details":null}})"}),
            "9 in, 96 out, 0 cached");
        QCOMPARE(
            usageIn({R"({"usage":{"prompt_tokens":9,"completion_tokens":1,"prompt_cache_hit_tokens":4}})"}),
            "9 in, 1 out, 4 cached");
        QCOMPARE(usageIn({R"({"choices":[{"usage":{"prompt_tokens":2,"completion_tokens":3}}]})"}),
                 "2 in, 3 out, 0 cached");
        QCOMPARE(usageIn({R"({"x_groq":{"usage":{"prompt_tokens":2,"completion_tokens":3}}})"}),
                 "2 in, 3 out, 0 cached");
        QCOMPARE(usageIn({R"({"usage":{"prompt_tokens":5,"completion_tokens":1}})",
                          R"({"usage":{"prompt_tokens":5,"completion_tokens":2}})", R"({"usage":null})",
                          "[DONE]"}),
                 "5 in, 2 out, 0 cached");
        QCOMPARE(usageIn({R"({"usage":{"prompt_tokens":0,"completion_tokens":0}})"}),
                 "0 in, 0 out, 0 cached");
    }

    void aReplyThatIsNotStrictJsonIsStillBilled() {
        QCOMPARE(
            usageIn({R"({"choices":[{"message":{"content":"\ud83d"}}],)"
                     R"("usage":{"prompt_tokens":10,"prompt_tokens_details":{},"completion_tokens":1000}})"}),
            "10 in, 1000 out, 0 cached");
        ReplyMeter meter;
        meter.read(R"({"logprob":-Infinity,"usage":null})");
        QVERIFY(meter.sawUnreadable() && !meter.reported());
    }

    void usageFromEarlyInAStreamIsNotFinal() {
        ReplyMeter meter;
        meter.read(
            R"({"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":10,"completion_tokens":1}})");
        meter.read(R"({"choices":[{"delta":{},"finish_reason":"stop"}]})");
        QVERIFY(meter.reportIsCurrent());
        meter.read(R"({"choices":[{"delta":{"content":"b"}}]})");
        meter.read("[DONE]");
        QVERIFY(!meter.reportIsCurrent());
    }

    void usageThatMakesNoSenseIsNotBelieved() {
        QCOMPARE(usageIn({R"({"usage":{"prompt_tokens":-5,"completion_tokens":1}})"}), "none");
        QCOMPARE(usageIn({R"({"usage":{"prompt_tokens":5,"completion_tokens":1e18}})"}), "none");
        QCOMPARE(usageIn({R"({"usage":{}})", "not JSON", "7"}), "none");
        QCOMPARE(
            usageIn(
                {R"({"usage":{"prompt_tokens":5,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":99}}})"}),
            "5 in, 1 out, 5 cached");
    }

    void eventsSurviveAnySplitAndAnyLineEnding() {
        QVERIFY(rc::check([] {
            const std::string end = *rc::gen::element<std::string>("\n", "\r\n", "\r");
            const std::string wire =
                fmt::format(": keep-alive{0}{0}event: x{0}data: one{0}data:two{0}{0}data: [DONE]{0}{0}", end);
            EventSplitter splitter;
            std::vector<std::string> data;
            std::string raw;
            for (std::size_t offset = 0; offset < wire.size();) {
                const auto size = *rc::gen::inRange<std::size_t>(1, 20);
                splitter.feed(wire.substr(offset, size));
                offset += size;
                while (const auto event = splitter.next()) {
                    data.push_back(event->data);
                    raw += event->raw;
                }
            }
            RC_ASSERT(joined(data, "|") == "|one\ntwo|[DONE]");
            RC_ASSERT(raw == wire || raw + "\n" == wire);
        }));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::RelayTest)
#include "relay_test.moc"
