#pragma once

#include "core/relay/dialect.h"
#include "core/relay/text_size.h"

namespace headgate {

/// Reads a reply, whole or one event at a time, for what it used.
class ReplyMeter {
public:
    enum class Event {
        Other,
        Output,
        UsageOnly, ///< The extra chunk that a chat's stream_options ask for.
        End,
    };

    explicit ReplyMeter(const Dialect& dialect = chatDialect) : kind_(dialect.kind) {}

    /// Takes a reply's body, or the data of one event.
    Event read(std::string_view json);

    /// The last usage that the relay reported, unless it made no sense.
    const std::optional<Usage>& reported() const { return reported_; }

    /// Whether that report covers all the output so far.
    bool reportIsCurrent() const { return reported_ && reportIsCurrent_; }

    /// Whether some of the reply was not JSON, so that its output could not be measured.
    bool sawUnreadable() const { return sawUnreadable_; }

    /// Whether the relay has said that nothing more will be billed.
    bool isComplete() const { return complete_; }

    /// An estimate of the output so far.
    TokenCount outputSoFar() const { return std::max(output_.likely(), pieces_); }

    /// Whether no tokenizer could make so few tokens of the output so far.
    bool isPlainlyPast(TokenCount cap) const;

    /// Whether the relay put an error where the reply should be.
    bool sawError() const { return sawError_; }

private:
    Event salvage(std::string_view json);

    Dialect::Kind kind_;
    std::optional<Usage> reported_;
    TextSize output_;
    std::int64_t pieces_ = 0;
    bool complete_ = false;
    bool reportIsCurrent_ = false;
    bool sawUnreadable_ = false;
    bool sawError_ = false;
};

} // namespace headgate
