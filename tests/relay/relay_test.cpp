#include "core/relay/api_request.h"
#include "core/relay/complaint.h"
#include "core/relay/estimator.h"
#include "core/relay/event_stream.h"
#include "core/relay/relay_notice.h"
#include "core/relay/reply_meter.h"
#include "tests/support/check.h"

#include <QCryptographicHash>
#include <rapidcheck.h>

namespace headgate::test {
namespace {

ApiRequest requestWith(const std::string& fields) {
    return ApiRequest(R"({"model":"m","messages":[],)" + fields + "}");
}

ApiRequest requestTo(const char* path, const std::string& fields) {
    return ApiRequest(R"({"model":"m",)" + fields + "}", *Dialect::at(path));
}

InputEstimate estimateOf(const Demand& demand, const Model& model = {}) {
    return Estimator().input({"m", &model, "m"}, demand);
}

TokenCount likelyTokens(std::string_view text) {
    TextSize size;
    size.add(text);
    return size.likely();
}

Headers headersOf(std::initializer_list<std::pair<const char*, const char*>> fields) {
    Headers headers;
    for (const auto& [name, value] : fields) {
        headers.add(name, value);
    }
    return headers;
}

std::string usageIn(std::initializer_list<const char*> events, const char* path = "/v1/chat/completions") {
    ReplyMeter meter(*Dialect::at(path));
    for (const char* event : events) {
        meter.read(event);
    }
    const std::optional<Usage>& usage = meter.report().usage;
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
            QVERIFY2(!failureOf<BadInput>([&] { return ApiRequest(body); }).empty(), body);
        }
        QVERIFY(!failureOf<BadInput>([] {
                     requestWith("\"x\":" + std::string(100'000, '[') + std::string(100'000, ']'));
                 }).empty());
    }

    void theLargerOfTwoCapsCounts() {
        QCOMPARE(requestWith(R"("max_tokens":5,"max_completion_tokens":70.0)").cap, 70);
        QCOMPARE(requestWith(R"("max_tokens":null)").cap, std::nullopt);
    }

    void inputIsMeasuredByItsTextAndNotItsAttachments() {
        const ApiRequest image(fmt::format(
            R"({{"model":"m","messages":[{{"role":"user","content":[{{"type":"text","text":"what?"}},)"
            R"({{"type":"image_url","image_url":{{"url":"data:{}"}}}}]}}]}})",
            std::string(1'000'000, 'A')));
        QCOMPARE(estimateOf(image).atMost, 13 + 5000 + 64);
        QCOMPARE(image.input.images, 1);
        QCOMPARE(image.prompt, "what?");

        const ApiRequest chinese(
            R"({"model":"m","messages":[{"role":"user","content":"用一句话解释令牌桶"}]})");
        QCOMPARE(estimateOf(chinese).likely, 10);
        QCOMPARE(estimateOf(chinese).atMost, 31 + 64);
        QCOMPARE(estimateOf(requestWith(R"("tools":[{"name":"f"}])")).atMost, 14 + 1024);
    }

    void textIsSizedAlikeAtEveryLengthAndAlignment() {
        const std::string unit =
            "aB3c é 用;"; // Three seams, seven ASCII characters, and one of each other kind.
        for (const TokenCount times : {4, 8, 12, 16, 20, 4000}) {
            TextSize size;
            size.add(QByteArray::fromStdString(unit).repeated(times).toStdString());
            QCOMPARE(size.atMost(), 12 * times);
            QCOMPARE(size.likely(), 7 * times / 4 + times / 2 + times + 3 * times);
        }
    }

    void aLongPromptKeepsAllThatRoutesLookAt() {
        const std::string filler(100'000, 'x');
        const auto promptOf = [](const std::string& text) {
            return ApiRequest(R"({"model":"auto","messages":[{"role":"user","content":")" + text + R"("}]})")
                .prompt;
        };
        const std::string prompt = promptOf("first " + filler + "```" + filler + " last");
        QVERIFY(prompt.size() < filler.size());
        QVERIFY(Pattern("^first").foundIn(prompt) && Pattern("last$").foundIn(prompt));
        CHECK_CONTAINS(prompt, "```");
        QVERIFY(!promptOf(filler + filler).contains('`'));
    }

    void aLargeFieldIsPassedOnWithoutACopy() {
        const std::string filler(100'000, 'x');
        const std::string messages = fmt::format(R"("messages":[{{"role":"user","content":"{}"}}])", filler);
        const ApiRequest request(R"({"model":"tier","n":1,)" + messages + "}");
        const EditedJson changed = request.changedFor({"m"}).value();
        QCOMPARE(changed.text(), R"({"n":1,)" + messages + R"(,"model":"m"})");
        QVERIFY(changed.pieces().at(1).data() == &request.body[request.body.find(R"("messages")")]);
    }

    void everyDialectsInputIsMeasured() {
        const Model model{.maxInput = 8000};
        const std::string data(100'000, 'A');
        const ApiRequest message = requestTo(
            "/v1/messages",
            R"("system":[{"text":"abc"}],"metadata":{"user_id":"u"},"messages":[{"role":"user","content":[{"type":"tool_result",)"
            R"("content":[{"type":"image","source":{"type":"base64","data":")" +
                data + R"("}}]}]}])");
        QVERIFY(message.input.images == 1 && message.input.text.atMost() < 100 &&
                message.named.metadataUserId == "u");
        QVERIFY(requestTo("/v1/messages",
                          R"("messages":[{"content":[{"type":"document","source":{"type":"text","data":")" +
                              data + R"("}}]}])")
                    .input.isOnlyText());
        QCOMPARE(requestTo("/v1/messages", R"("messages":[{"content":[{"input":{"long_name":1}}]}])")
                     .input.text.atMost(),
                 15);
        QVERIFY(requestTo("/v1/messages", R"("messages":[{"image_url":"x","content":")" + data + R"("}])")
                    .input.text.atMost() >= 100'000);

        QCOMPARE(estimateOf(requestTo("/v1/responses", R"("instructions":"abc","input":"de")")).atMost,
                 5 + 64);
        for (
            const char* fields :
            {R"("previous_response_id":"r")", R"("input":"a","conversation":{"id":"c"})",
             R"("input":[{"type":"item_reference","id":"i"}])", R"("input":[{"type":"reasoning","id":"i"}])",
             R"("input":[{"content":[{"type":"input_file","file_data":"AAAA"}]}])",
             R"("input":[{"content":[{"type":"input_file","file_id":"f"}]}])",
             R"("input":[{"content":[{"type":"input_audio","input_audio":{"data":"AAAA"}}]}])",
             R"("input":[{"content":[{"type":"video_url","video_url":{"url":"https://a.example/b"}}]}])",
             R"("input":[{"content":[{"type":"input_image","image_url":"data:application/pdf;base64,AA"}]}])"}) {
            QVERIFY2(estimateOf(requestTo("/v1/responses", fields), model).atMost == 8000, fields);
        }
        CHECK_CONTAINS(
            failureOf<BadInput>([] { requestTo("/v1/responses", R"("input":"a","background":true)"); }),
            "background");

        QCOMPARE(estimateOf(requestTo("/v1/embeddings", R"("input":[[1,2,3],[4]])")).likely, 4);
        QCOMPARE(requestTo("/v1/embeddings", R"("input":[1,2,3])").inputs, 1);
        const ApiRequest many =
            requestTo("/v1/embeddings", fmt::format(R"("input":["{0}","{0}","{0}"])", data));
        QCOMPARE(estimateOf(many, model).atMost, 3 * 8000);
        QVERIFY(!many.hasOutput);
    }

    void theEstimateTellsKindsOfTextApart() {
        std::string english;
        std::string base64;
        for (int part = 0; part < 100; ++part) {
            english += "The quick brown fox jumps over the lazy dog.";
            base64 += QCryptographicHash::hash(QByteArray::number(part), QCryptographicHash::Sha256)
                          .toBase64()
                          .toStdString();
        }
        QCOMPARE(english.size(), base64.size());
        QCOMPARE(likelyTokens(english), 1100);
        QVERIFY(likelyTokens(base64) > 2500 && likelyTokens(base64) < 3500);
        QCOMPARE(likelyTokens("令牌桶令牌桶"), 6);
        QCOMPARE(likelyTokens("приветмир!"), 6);
    }

    void theEstimateCorrectsItselfForEachModel() {
        Estimator estimator;
        const ApiRequest request =
            requestTo("/v1/responses", fmt::format(R"("input":"{}")", std::string(4000, 'x')));
        const ApiRequest tiny = requestTo("/v1/responses", R"("input":"Hi")");
        const Model model;
        const Target wordy{"wordy", &model};
        const Target framed{"framed", &model};
        for (int call = 0; call < 40; ++call) {
            estimator.learn(wordy, request, {}, estimator.input(wordy, request), {Usage{1500, 2000}}, {});
            estimator.learn(framed, tiny, {}, estimator.input(framed, tiny), {Usage{900, 400}}, {});
        }
        QCOMPARE(estimator.input(wordy, request, {"another caller"}).likely, 1500);
        QCOMPARE(estimator.habits(wordy).usualOutput, 2000);
        QCOMPARE(estimator.input(framed, request).likely, 1000);
        QCOMPARE(estimator.input(framed, request).allowance, 900 - 1 - 64);
        QCOMPARE(estimator.input(wordy, request).allowance, 0);
        QCOMPARE(estimator.habits({"unseen", &model}).usualOutput, 400);
    }

    void oneOddCallDoesNotRaiseLaterHolds() {
        Estimator estimator;
        const Model model;
        const Target target{"m", &model};
        const auto learn = [&](const ApiRequest& request, const ReplyReport& report) {
            estimator.learn(target, request, {}, estimator.input(target, request), report, {});
        };
        const ApiRequest tiny = requestTo("/v1/responses", R"("input":"Hi")");
        for (int call = 0; call < 150; ++call) {
            learn(tiny, {Usage{call == 149 ? 100'000 : 10, 1}});
        }
        QCOMPARE(estimator.input(target, tiny).allowance, 0);

        const ApiRequest searching =
            requestTo("/v1/responses", fmt::format(R"("tools":[{{"type":"web_search"}}],"input":"{}")",
                                                   std::string(40'000, 'x')));
        learn(searching, {.usage = Usage{30'000, 1}, .toolUses = {{"web_search", 2}}});
        QCOMPARE(estimator.input(target, searching).basis, InputBasis::Bytes);
    }

    void aCountThatLeavesDocumentsOutIsNotBelieved() {
        const Model model;
        const ApiRequest pdf =
            requestTo("/v1/responses", R"("input":[{"type":"input_file","file_data":"JVBERi0x"}])");
        const auto atMostIfCounted = [&](TokenCount count) {
            return Estimator()
                .input({"m", &model}, pdf, {.pages = {{0, 50}}, .counted = {{"m", count}}})
                .atMost;
        };
        QCOMPARE(atMostIfCounted(20), 50 * 8000 + 64);
        QCOMPARE(atMostIfCounted(100'000), 102'064);
        QCOMPARE(estimateOf(requestWith(R"("extra_body":{"google":{"cached_content":"c"}})")).basis,
                 InputBasis::Window);
    }

    void onlyAStatedLimitOfTheModelIsRemembered() {
        const auto mend = [](const char* message) {
            const Complaint complaint(400, fmt::format(R"({{"error":{{"message":"{}"}}}})", message));
            const std::optional<TokenCount> lower = complaint.lowerCap(64'000, 30'000);
            if (complaint.rejectsField("max_tokens", 64'000) || !lower) {
                return std::string(complaint.rejectsField("max_tokens", 64'000) ? "other field" : "none");
            }
            return std::to_string(*lower) + (complaint.statesModelsLimit(*lower) ? " always" : " once");
        };
        QCOMPARE(mend("Unsupported parameter: 'max_tokens'."), "other field");
        QCOMPARE(mend("max_tokens is too large: 64000. This model supports at most 16,384."), "16384 always");
        QCOMPARE(mend("max_tokens 64000 is not supported"), "16000 once");
        QCOMPARE(mend("inputs tokens + max_new_tokens must be <= 40000"), "5000 once");
        QCOMPARE(mend("max_tokens was reached; try again with higher max_tokens"), "none");
    }

    void otherDialectsUsageIsRead() {
        QCOMPARE(
            usageIn(
                {R"({"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":90,"cache_creation_input_tokens":7,"output_tokens":1}}})",
                 R"({"type":"message_delta","usage":{"output_tokens":20}})",
                 R"({"type":"message_delta","usage":{"input_tokens":6,"cache_read_input_tokens":null,"output_tokens":30}})"},
                "/v1/messages"),
            "103 in, 30 out, 90 cached");
        for (const char* type : {"completed", "incomplete", "failed"}) {
            const std::string last = fmt::format(
                R"({{"type":"response.{}","response":{{"usage":{{"input_tokens":9,"output_tokens":4,"input_tokens_details":{{"cached_tokens":8}}}}}}}})",
                type);
            QCOMPARE(usageIn({R"({"type":"response.created","response":{"usage":null}})", last.c_str()},
                             "/v1/responses"),
                     "9 in, 4 out, 8 cached");
        }
        QCOMPARE(usageIn({R"({"type":"response.failed","response":{"usage":null}})"}, "/v1/responses"),
                 "none");
        QCOMPARE(usageIn({R"({"usage":{"prompt_tokens":8,"total_tokens":8}})"}, "/v1/embeddings"),
                 "8 in, 0 out, 0 cached");
        QCOMPARE(usageIn({R"({"usage":{"total_tokens":8}})"}, "/v1/embeddings"), "8 in, 0 out, 0 cached");
        QCOMPARE(usageIn({R"({"usage":{"input_tokens":5,"cache_read_input_tokens":-9,"output_tokens":1}})"},
                         "/v1/messages"),
                 "none");
    }

    void aRelaysWordOnItsLimitsIsUnderstood() {
        const Instant now(1'800'000'000s); // 2027-01-15T08:00:00Z
        QCOMPARE(retryAfterIn(headersOf({{"retry-after", "7"}, {"retry-after-ms", "6500"}}), now), 6500ms);
        QCOMPARE(retryAfterIn(headersOf({{"retry-after", "Fri, 15 Jan 2027 08:00:09 GMT"}}), now), 9s);
        for (const char* nonsense : {"", "-1", "soon", "nan", "1e99"}) {
            QVERIFY2(!retryAfterIn(headersOf({{"retry-after", nonsense}}), now), nonsense);
        }
        const auto hint = [&](const char* remaining, const char* reset) {
            const auto found = rateHintIn(headersOf({{"x-ratelimit-limit-requests", "100"},
                                                     {"x-ratelimit-remaining-requests", remaining},
                                                     {"x-ratelimit-reset-requests", reset}}),
                                          1, now);
            return found ? fmt::format("pause {}, every {}", durationText(found->pause),
                                       durationText(found->interval))
                         : "none";
        };
        QCOMPARE(hint("50", "30s"), "none");
        QCOMPARE(hint("-1", "-1"), "none");
        QCOMPARE(hint("10", "1m30s"), "pause 0s, every 1s");
        QCOMPARE(hint("5", "95"), "pause 0s, every 2s");
        QCOMPARE(hint("0", "500ms"), "pause 500ms, every 20ms");
        QCOMPARE(hint("0", "2027-01-15T08:05:00Z"), "pause 3s, every 12s");
        QVERIFY(Complaint(429, R"({"error":{"type":"insufficient_quota","code":null}})").isQuotaSpent());
        QVERIFY(!Complaint(429, "<html>").isQuotaSpent());
    }

    void theBodyChangesOnlyWhereItMust() {
        const std::string body = "{ \"x\" : [1.10, \"}\\\",\"] ,\n\"model\":\"tier\", \"messages\":[], "
                                 "\"max_completion_tokens\": 9 }\n";
        const ApiRequest request(body);
        QVERIFY(!request.changedFor({"tier"}));
        QVERIFY(!request.changedFor({"tier", 9, CapField::MaxCompletionTokens}));
        QCOMPARE(request.changedFor({"m", 7}).value().text(), "{\"x\" : [1.10, \"}\\\",\"] ,"
                                                              R"("messages":[],"model":"m","max_tokens":7})");

        const ApiRequest stream =
            requestWith(R"("stream":true,"stream_options":{"keep":1,"include_usage":false})");
        CHECK_CONTAINS(stream.changedFor({"m"}).value().text(),
                       R"("stream_options":{"keep":1,"include_usage":true})");
        QVERIFY(!stream.changedFor({.model = "m", .asksForUsage = false}));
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
        QVERIFY(meter.report().hasUnreadable && !meter.report().usage);
    }

    void usageFromEarlyInAStreamIsNotFinal() {
        ReplyMeter meter;
        meter.read(
            R"({"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":10,"completion_tokens":1}})");
        meter.read(R"({"choices":[{"delta":{},"finish_reason":"stop"}]})");
        QVERIFY(meter.report().countCoversOutput);
        meter.read(R"({"choices":[{"delta":{"content":"b"}}]})");
        meter.read("[DONE]");
        QVERIFY(!meter.report().countCoversOutput);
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
