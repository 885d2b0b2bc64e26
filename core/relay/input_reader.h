#pragma once

#include "core/http/json_parser.h"
#include "core/relay/demand.h"

namespace headgate {

/// Measures a request's input into a Demand, and hashes it, so that the same conversation is known again when
/// it has grown. The settings come first, then the messages, then the rest.
class InputReader {
public:
    /// The demand may come to point into `body`, which is the JSON that is read.
    explicit InputReader(Demand& demand, std::string_view body = {});

    /// Instructions, tools or the like, which a later call must repeat to count as the same conversation.
    void readSetting(std::string_view name, simdjson::dom::element value);
    void readMessage(simdjson::dom::element message);
    /// Input that counts anew in every call.
    void readRest(simdjson::dom::element value);

private:
    void measure(simdjson::dom::element value);
    void measureObject(simdjson::dom::object part);
    bool countAttachment(simdjson::dom::element part);
    void countDocument(simdjson::dom::element part);
    void addPdf(std::string_view base64);
    bool countStoredItem(simdjson::dom::element item);
    void noteCacheMarker(simdjson::dom::element marker);
    std::uint64_t hashOf(simdjson::dom::element value, std::uint64_t seed);

    Demand& demand_;
    std::string_view unsearchedBody_; ///< What follows the last PDF.
    std::uint64_t hash_;
    bool canChange_ = false; ///< Some input so far is fetched from an address, so no count of it lasts.
};

/// Whether a block of the system prompt is so short that it is better counted anew in every call. Coding
/// agents put a line there that changes each time.
bool isShortBlock(simdjson::dom::element block);

} // namespace headgate
