#pragma once

#include "tests/support/past_calls.h"

#include <QStringList>

namespace headgate::test {

/// Five days of calls under a policy in Tokyo's time, and what each provider would export for them. The
/// provider's side is worked out here, from its own prices, with none of the product's code.
class BilledWeek {
public:
    /// The policy has half of the first model's true output price, which is the catalogue's. The second
    /// model's price is right, and on 6 January it is also called round the gateway.
    BilledWeek(TestRedis& redis, bool isAnthropic) : isAnthropic_(isAnthropic) {
        models_ = isAnthropic
                      ? Models{{{"claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "Claude Sonnet 4.5",
                                 "anthropic/claude-4.5-sonnet-20250929", 3, 0.3, 15},
                                {"claude-haiku-4-5", "claude-haiku-4-5-20251001", "Claude Haiku 4.5",
                                 "anthropic/claude-4.5-haiku-20251001", 1, 0.1, 5}}}
                      : Models{{{"gpt-4.1", "gpt-4.1-2025-04-14", "", "openai/gpt-4.1-2025-04-14", 2, 0.5, 8},
                                {"gpt-5-mini", "gpt-5-mini-2025-08-07", "", "openai/gpt-5-mini-2025-08-07",
                                 0.25, 0.025, 2}}};
        std::string policy =
            "timezone: Asia/Tokyo\nmodels:\n  mistral-large: {price: {input: 2, output: 6}}\n";
        for (const TrueModel& model : models_) {
            policy +=
                fmt::format("  {}: {{price: {{input: {}, cached_input: {}, output: {}}}}}\n", model.name,
                            model.input, model.cached, model.output / (&model == models_.data() ? 2 : 1));
        }
        redis.setTime(at("2027-01-03T00:00:00Z"));
        redis.apply(policy);
        TestLimiter limiter(redis);
        // Tokyo's day ends at 15:00 UTC, so the two calls of a UTC day fall on two of the policy's.
        for (int call = 0; call < 10; ++call) {
            const Instant time = at("2027-01-03T03:00:00Z") + call / 2 * 24h + call % 2 * 17h;
            for (const TrueModel& model : models_) {
                const Usage usage{.input = 900'000 + 131'000 * (call * 7 % 10),
                                  .output = 150'000 + 23'000 * (call * 3 % 7),
                                  .cached = 100'000 + 41'000 * call};
                book(redis, limiter, {.at = time, .model = model.name, .usage = usage});
                calls_.emplace_back(time, &model, usage);
            }
            book(redis, limiter, {.at = time, .model = "mistral-large", .usage = {.input = 500'000}});
        }
        calls_.emplace_back(at("2027-01-06T16:00:00Z"), &models_[1],
                            Usage{.input = 4'000'000, .output = 1'000'000});
        redis.setTime({});
    }

    std::string mispriced() const { return models_[0].name; }
    std::string bypassed() const { return models_[1].name; }
    double trueOutputPrice() const { return models_[0].output; }
    double outsideDollars() const { return 4 * models_[1].input + models_[1].output; }

    /// "usage", "cost" or "activity".
    QByteArray exported(const QString& layout) const {
        std::string file = header(layout);
        for (const Call& call : calls_) {
            file += layout == "cost" ? costRows(call) : tokenRow(call, layout == "activity");
        }
        return QByteArray::fromStdString(file);
    }

private:
    struct TrueModel {
        std::string name, dated, shown, slug;
        double input, cached, output;
    };
    using Models = std::array<TrueModel, 2>;

    struct Call {
        Instant at;
        const TrueModel* model;
        Usage usage;

        std::string text(const char* format) const {
            return QDateTime::fromSecsSinceEpoch(seconds(), Qt::UTC).toString(format).toStdString();
        }
        std::int64_t seconds() const { return at.time_since_epoch() / 1s; }
        std::array<double, 3> dollars() const {
            return {static_cast<double>(usage.input - usage.cached) * model->input / 1e6,
                    static_cast<double>(usage.cached) * model->cached / 1e6,
                    static_cast<double>(usage.output) * model->output / 1e6};
        }
    };

    std::string header(const QString& layout) const {
        if (layout == "activity") {
            return "generation_id,created_at,cost_total,tokens_prompt,tokens_completion,tokens_cached,"
                   "model_permaslug\n";
        }
        if (layout == "cost") {
            return isAnthropic_ ? "usage_date_utc,model,workspace,token_type,cost_usd\n"
                                : "start_time,end_time,amount_value,amount_currency,line_item\n";
        }
        return isAnthropic_ ? "usage_date_utc,model_version,api_key,usage_input_tokens_no_cache,"
                              "usage_input_tokens_cache_write_5m,usage_input_tokens_cache_write_1h,"
                              "usage_input_tokens_cache_read,usage_output_tokens,web_search_count\n"
                            : "start_time,start_time_iso,num_model_requests,model,input_tokens,output_tokens,"
                              "input_cached_tokens\n";
    }

    std::string tokenRow(const Call& call, bool isActivity) const {
        const Usage& usage = call.usage;
        if (isActivity) {
            const auto [input, cached, output] = call.dollars();
            return fmt::format("gen-{},{},{:.6f},{},{},{},{}\n", call.seconds(),
                               call.text("yyyy-MM-dd HH:mm:ss.zzz"), input + cached + output, usage.input,
                               usage.output, usage.cached, call.model->slug);
        }
        return isAnthropic_
                   ? fmt::format("{},{},prod,{},0,0,{},{},0\n", call.text("yyyy-MM-dd HH:mm"),
                                 call.model->dated, usage.input - usage.cached, usage.cached, usage.output)
                   : fmt::format("{},{}+00:00,1.0,{},{}.0,{}.0,{}.0\n", call.seconds(),
                                 call.text("yyyy-MM-ddTHH:mm:ss"), call.model->dated, usage.input,
                                 usage.output, usage.cached);
    }

    std::string costRows(const Call& call) const {
        constexpr std::array anthropicKinds{"input_no_cache", "input_cache_read", "output"};
        constexpr std::array openAiKinds{"input", "cached input", "output"};
        const std::int64_t midnight = call.seconds() / 86'400 * 86'400;
        std::string rows;
        for (std::size_t kind = 0; const double dollars : call.dollars()) {
            rows += isAnthropic_ ? fmt::format("{},{},Default,{},{:.2f}\n", call.text("yyyy-MM-dd"),
                                               call.model->shown, anthropicKinds.at(kind), dollars)
                                 : fmt::format("{},{},{:.25f},usd,\"{}, {}\"\n", midnight, midnight + 86'400,
                                               dollars, call.model->dated, openAiKinds.at(kind));
            ++kind;
        }
        return rows;
    }

    bool isAnthropic_;
    Models models_;
    std::vector<Call> calls_;
};

} // namespace headgate::test
