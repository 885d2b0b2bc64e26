#include "core/relay/input_reader.h"

#include <QRandomGenerator>
#include <boost/algorithm/string/predicate.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cstring>

namespace headgate {
namespace {

using simdjson::dom::element;

constexpr std::size_t shortBlockBytes = 256;
constexpr std::size_t prefixesKept = 128; // The call before this one ended only a few messages ago.
constexpr std::array<std::string_view, 4> imageTypes{"image_url", "input_image", "image",
                                                     "computer_screenshot"};
constexpr std::array<std::string_view, 4> documentTypes{"file", "input_file", "document", "document_url"};
constexpr std::array<std::string_view, 3> audioTypes{"input_audio", "audio", "audio_url"};
/// By these, a part of any other type brings in something that has no size in the body.
constexpr std::array<std::string_view, 6> referenceFields{"file_id",   "file_url", "video_url",
                                                          "audio_url", "video",    "input_video"};
/// An attachment's data is base64, which says nothing about its tokens. Whatever else it has may be text.
constexpr std::array<std::string_view, 14> attachmentFields{
    "type",     "image_url", "input_audio", "audio", "audio_url",   "file", "file_data",
    "file_url", "source",    "video_url",   "video", "input_video", "data", "document_url"};
/// Arguments and schemas, whose names are input too.
constexpr std::array<std::string_view, 5> verbatimFields{"input", "arguments", "parameters", "input_schema",
                                                         "tools"};

std::uint64_t hashOfText(std::string_view text, std::uint64_t seed) {
    return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

/// A part's address or data, under whichever name its dialect has for that.
std::string_view sourceOf(element part) {
    for (const JsonFound& place :
         {part["source"]["data"], part["source"]["url"], part["file"]["file_data"], part["file_data"],
          part["file_url"], part["document_url"], part["image_url"]["url"], part["image_url"],
          part["video_url"]["url"], part["audio_url"]["url"]}) {
        if (const std::string_view text = textIn(place); !text.empty()) {
            return text;
        }
    }
    return {};
}

bool isAddress(std::string_view source) {
    constexpr std::size_t longestScheme = 12;
    return source.substr(0, longestScheme).contains("://");
}

/// Some relays take a document, a sound or a film in place of an image.
bool isOtherThanImage(std::string_view source) {
    if (source.starts_with("data:")) {
        return !source.starts_with("data:image/") && source.contains(";base64,");
    }
    return isAddress(source) && boost::iends_with(source.substr(0, source.find('?')), ".pdf");
}

/// Clients turn plain content into one block of text in order to put a cache marker on it, and back again.
std::optional<std::string_view> loneTextIn(simdjson::dom::array blocks) {
    simdjson::dom::object block;
    if (blocks.size() != 1 || blocks.at(0).get(block) != simdjson::SUCCESS ||
        textIn(block["type"]) != "text" || block.size() != (isGiven(block["cache_control"]) ? 3 : 2) ||
        !block["text"].is_string()) {
        return std::nullopt;
    }
    return textIn(block["text"]);
}

std::uint64_t secretSeed() {
    static const std::uint64_t seed = QRandomGenerator::system()->generate64();
    return seed;
}

} // namespace

bool isShortBlock(element block) {
    return block["text"].is_string() && textIn(block["text"]).size() < shortBlockBytes;
}

InputReader::InputReader(Demand& demand, std::string_view body)
    : demand_(demand), unsearchedBody_(body), hash_(secretSeed()) {}

void InputReader::noteCacheMarker(element marker) {
    demand_.surcharges.hourCache = demand_.surcharges.hourCache || textIn(marker["ttl"]) == "1h";
}

std::uint64_t InputReader::hashOf(element value, std::uint64_t seed) {
    if (value.is_string()) {
        return hashOfText(value.get_string().value_unsafe(), seed);
    }
    if (value.is_array()) {
        if (const auto text = loneTextIn(simdjson::dom::array(value)); text) {
            if (const JsonFound marker = value.at(0)["cache_control"]; isGiven(marker)) {
                noteCacheMarker(marker.value_unsafe());
            }
            return hashOfText(*text, seed);
        }
        for (const element item : simdjson::dom::array(value)) {
            seed = hashOf(item, seed + 1);
        }
        return seed;
    }
    if (value.is_object()) {
        for (const auto [name, field] : simdjson::dom::object(value)) {
            if (name == "cache_control") {
                noteCacheMarker(field);
            } else {
                seed = hashOf(field, hashOfText(name, seed));
            }
        }
        return seed;
    }
    double number = 0;
    const auto bits = value.get(number) == simdjson::SUCCESS ? std::bit_cast<std::uint64_t>(number) : 0;
    return XXH3_64bits_withSeed(&bits, sizeof bits, seed + static_cast<std::uint64_t>(value.type()));
}

// A failed search ends all searching, so that many PDFs cannot make the time quadratic.
void InputReader::addPdf(std::string_view base64) {
    const void* found = unsearchedBody_.empty() ? nullptr
                                                : memmem(unsearchedBody_.data(), unsearchedBody_.size(),
                                                         base64.data(), base64.size());
    if (found == nullptr) {
        unsearchedBody_ = {};
        demand_.pdfs.push_back({.copy = std::string(base64)});
    } else {
        const std::string_view inBody(static_cast<const char*>(found), base64.size());
        unsearchedBody_ = {inBody.end(), unsearchedBody_.end()};
        demand_.pdfs.push_back({.inBody = inBody});
    }
    ++demand_.input.pdfs;
}

void InputReader::countDocument(element part) {
    std::string_view data = sourceOf(part);
    canChange_ = canChange_ || isAddress(data);
    if (data.starts_with("data:")) {
        data.remove_prefix(std::min(data.find(','), data.size() - 1) + 1);
    }
    if (data.starts_with("JVBERi")) { // "%PDF-" in base64.
        addPdf(data);
    } else {
        ++demand_.input.unsized;
    }
}

// Returns whether the part is an attachment.
bool InputReader::countAttachment(element part) {
    const std::string_view type = textIn(part["type"]);
    if (type == "text" || type == "container_upload") { // The latter goes to a tool, not to the model.
        return false;
    }
    if (isOneOf(type, imageTypes) || (type.empty() && isGiven(part["image_url"]))) {
        if (isOtherThanImage(sourceOf(part))) {
            countDocument(part);
        } else {
            ++demand_.input.images;
            canChange_ = canChange_ || isAddress(sourceOf(part));
        }
        return true;
    }
    if (isOneOf(type, documentTypes)) {
        const std::string_view source = textIn(part["source"]["type"]);
        if (source == "text" || source == "content") {
            return false;
        }
        countDocument(part);
        return true;
    }
    const bool isAudio = isOneOf(type, audioTypes) || isGiven(part["audio"]["id"]);
    const auto isNamed = [&](std::string_view field) { return isGiven(part[field]); };
    const bool isResult = type.ends_with("_output") || type.ends_with("_citation");
    if (isAudio || (!type.empty() && !isResult && std::ranges::any_of(referenceFields, isNamed))) {
        demand_.surcharges.audioInput = true; // A film has sound too.
        countDocument(part);
        return true;
    }
    return false;
}

void InputReader::measureObject(simdjson::dom::object part) {
    for (const auto [name, field] : part) {
        if (!field.is_string() && isOneOf(name, verbatimFields)) {
            demand_.input.text.add(simdjson::minify(field));
        } else if (name != "cache_control") {
            measure(field);
        }
    }
}

void InputReader::measure(element value) {
    if (value.is_string()) {
        demand_.input.text.add(value.get_string().value_unsafe());
    } else if (value.is_array()) {
        for (const element item : simdjson::dom::array(value)) {
            measure(item);
        }
    } else if (value.is_object() && !countAttachment(value)) {
        measureObject(simdjson::dom::object(value));
    } else if (value.is_object()) {
        for (const auto [name, field] : simdjson::dom::object(value)) {
            if (!isOneOf(name, attachmentFields)) {
                measure(field);
            }
        }
    }
}

// Returns whether the item is only the ID of one that the relay has kept.
bool InputReader::countStoredItem(element item) {
    const std::string_view id = textIn(item["id"]);
    if (id.empty()) {
        return false;
    }
    const std::string_view type = textIn(item["type"]);
    const bool isBareReasoning =
        type == "reasoning" && !isGiven(item["encrypted_content"]) && !isGiven(item["content"].at(0));
    if (type == "item_reference" || isBareReasoning || (type.empty() && !isGiven(item["role"]))) {
        demand_.storedIds.emplace_back(id);
        ++demand_.input.storedIds;
        return true;
    }
    return false;
}

void InputReader::readSetting(std::string_view name, element value) {
    hash_ = hashOf(value, hashOfText(name, hash_));
    if (name == "system" || value.is_string()) {
        measure(value);
    } else {
        demand_.input.text.add(simdjson::minify(value));
    }
}

void InputReader::readMessage(element message) {
    hash_ = hashOf(message, hash_ + 1);
    if (!countStoredItem(message)) {
        measure(message);
    }
    if (canChange_) {
        demand_.isCountLasting = false;
        return;
    }
    if (demand_.prefixes.size() == 2 * prefixesKept) {
        demand_.prefixes.erase(demand_.prefixes.begin(), demand_.prefixes.begin() + prefixesKept);
    }
    demand_.prefixes.push_back({hash_, demand_.input});
}

void InputReader::readRest(element value) {
    if (value.is_object() || value.is_array()) {
        hashOf(value, 0); // For its cache markers.
        demand_.input.text.add(simdjson::minify(value));
    } else {
        measure(value);
    }
}

} // namespace headgate
