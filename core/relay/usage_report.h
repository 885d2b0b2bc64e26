#pragma once

#include "core/http/json_parser.h"
#include "core/policy/price.h"

namespace headgate {

/// The counts of a `usage` object of any dialect or common library, or of several that follow each other in a
/// stream.
class UsageCounts {
public:
    enum class Count {
        Input,
        Output,
        Total,
        Cached,
        CacheWrite,
        CachedApart, ///< Anthropic's input leaves out what was read from the cache or written to it.
        CacheWriteApart,
        CacheWriteMinutes,
        CacheWriteHour,
        Reasoning,
        AudioInput,
        AudioOutput,
        Prompt, ///< Input that includes everything.
        Ignored,
    };

    /// Takes the counts that are not zero, since streams repeat zeros for those that they gave before.
    /// Returns whether there was a count of output among them.
    bool merge(const JsonFound& usage);

    /// Nothing if there are no counts, or some that make no sense.
    std::optional<Usage> usage() const;
    /// Whether both input and output were given, if only as zero, or an embedding's input alone.
    bool isWhole() const { return has(Count::Prompt) || has(Count::Total) || (hasInput() && hasOutput()); }

    /// Throws BadInput for a count that is not known here but looks as if it should change the price.
    static void refuseUnknown(const JsonFound& usage);

private:
    bool hasInput() const { return has(Count::Input) || has(Count::Prompt); }
    bool hasOutput() const { return has(Count::Output); }
    bool has(Count count) const { return counts_.at(static_cast<std::size_t>(count)).has_value(); }
    TokenCount operator[](Count count) const {
        return counts_.at(static_cast<std::size_t>(count)).value_or(0);
    }

    std::array<std::optional<TokenCount>, static_cast<std::size_t>(Count::Ignored) + 1> counts_;
    bool isNonsense_ = false;
};

/// What a relay says that a call cost, with what its upstream billed for a key of the user's own.
std::optional<Money> statedCostIn(const JsonFound& usage);

/// Raises `uses` to the counts that a `usage` object, or OpenAI's `tool_usage`, has for the relay's own
/// tools.
void addToolUses(const JsonFound& usage, ToolUses& uses);

} // namespace headgate
