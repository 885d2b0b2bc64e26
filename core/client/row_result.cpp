#include "core/client/row_result.h"

#include "core/http/json.h"
#include "core/http/json_parser.h"

#include <numeric>

namespace headgate {
namespace {

std::optional<std::int64_t> countIn(const JsonFound& found) {
    std::int64_t count = 0;
    const bool isSane = found.get(count) == simdjson::SUCCESS && count >= 0 && count <= INT32_MAX;
    return isSane ? std::optional(count) : std::nullopt;
}

} // namespace

ReportRow RowResult::details() const {
    using Value = ReportField::Value;
    return {{"call_id", callId},
            {"error", error},
            {"finish_reason", finishReason},
            {"input_tokens", usage ? Value(usage->input) : Value()},
            {"model", model},
            {"ms", took ? Value(toMilliseconds(*took)) : Value()},
            {"output_tokens", usage ? Value(usage->output) : Value()},
            {"status", rowStatusWords[status]},
            {"text", text},
            {"usd", cost ? cost->decimal() : ""}};
}

std::string RowResult::line(const std::string& response) const {
    const std::string rest = jsonObject(details());
    return fmt::format(R"({{"id":{},"request":"{}",{},"response":{}}})", jsonString(id), fingerprint,
                       std::string_view(rest.begin() + 1, rest.end() - 1),
                       response.empty() ? "null" : response) +
           '\n';
}

std::optional<RowResult> RowResult::parse(std::string_view line) {
    const JsonFound found = parseJson(line);
    const auto field = [&](const char* name) { return std::string(textIn(found[name])); };
    RowResult result{.id = field("id"),
                     .fingerprint = field("request"),
                     .model = field("model"),
                     .text = field("text"),
                     .finishReason = field("finish_reason"),
                     .callId = field("call_id"),
                     .error = field("error")};
    if (result.id.empty() || result.fingerprint.empty()) {
        return std::nullopt;
    }
    try {
        result.status = rowStatusWords.parse(field("status"));
        if (isGiven(found["usd"])) {
            result.cost = Money::parse(field("usd"));
        }
    } catch (const BadInput&) {
        return std::nullopt;
    }
    if (const auto input = countIn(found["input_tokens"])) {
        result.usage = {*input, countIn(found["output_tokens"]).value_or(0)};
    }
    if (const auto milliseconds = countIn(found["ms"])) {
        result.took = *milliseconds * 1ms;
    }
    return result;
}

void BatchResults::set(std::size_t row, RowResultPtr result) {
    if (results_[row]) {
        --counts_.at(static_cast<std::size_t>(results_[row]->status));
    }
    ++counts_.at(static_cast<std::size_t>(result->status));
    cost_ += result->cost.value_or(Money());
    results_[row] = std::move(result);
}

std::int64_t BatchResults::unsent() const {
    return std::ssize(results_) - std::reduce(counts_.begin(), counts_.end());
}

std::vector<std::size_t> BatchResults::due(bool resendsUnanswered) const {
    std::vector<std::size_t> rows;
    std::vector<std::size_t> again;
    for (std::size_t row = 0; row < results_.size(); ++row) {
        if (!results_[row]) {
            rows.push_back(row);
        } else if (results_[row]->status == RowStatus::Failed ||
                   (results_[row]->status == RowStatus::Unanswered && resendsUnanswered)) {
            again.push_back(row);
        }
    }
    rows.insert(rows.end(), again.begin(), again.end());
    return rows;
}

} // namespace headgate
