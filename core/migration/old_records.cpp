#include "core/migration/old_records.h"

#include "core/ledger/journal.h"
#include "core/limiter/receipt.h"
#include "core/migration/old_fields.h"
#include "core/store/records.h"
#include "core/store/subject_record.h"

namespace headgate {
namespace {

/// An unconfirmed call has its booked tokens and money in place of the held ones.
struct OldHold {
    HoldRecord hold;
    bool isReleased = false;
    Instant bookedAt;
    TokenCount cached = 0;
};

/// The subjects are the user, its plan and team, then a service with its own, everyone, and the model.
void addService(Attribution& attribution, const std::vector<std::string>& subjects) {
    for (std::size_t index = 1; index < subjects.size(); ++index) {
        Subject subject = Subject::fromKey(subjects[index]);
        if (subject.kind == Subject::Kind::User) {
            attribution.service = std::move(subject.name);
        } else if (subject.kind == Subject::Kind::Plan && !attribution.service.empty()) {
            attribution.servicePlan = std::move(subject.name);
        } else if (subject.kind == Subject::Kind::Team && !attribution.service.empty()) {
            attribution.serviceTeam = std::move(subject.name);
        }
    }
}

/// From a watch-only bucket's ID, such as "r60w" or "r60w@MODEL", and then its subject's key.
std::string objectionOf(const std::string& old, const std::string& model) {
    const std::size_t idLength = old.find('w') + 1;
    const std::string scope = '@' + model;
    if (!std::string_view(old).substr(idLength).starts_with(scope)) {
        return old;
    }
    const std::string subject = old.substr(idLength + scope.size());
    return old.substr(0, idLength) + recordName(subject, subject.starts_with("m:") ? "" : model);
}

OldHold readOldHold(OldFields fields) {
    OldHold old;
    HoldRecord& hold = old.hold;
    Attribution attribution;
    fields >> hold.admittedAt >> hold.day >> hold.records >> attribution.plan >> attribution.team >>
        hold.model >> hold.input;
    hold.tokens = hold.input + fields.next<TokenCount>();
    fields >> hold.mostUsd >> hold.estimate;
    for (OldFields objections = fields.array(); !objections.atEnd(); objections.skip()) {
        hold.objections.push_back(objectionOf(objections.next<std::string>(), hold.model));
    }
    hold.likelyUsd = hold.heldUsd = hold.mostUsd;
    fields >> attribution.route >> old.isReleased >> old.bookedAt >> hold.likelyUsd >> hold.heldUsd >>
        old.cached;
    if (hold.records.empty() || !hold.day.isValid()) {
        throw DamagedRecord();
    }
    addService(attribution, hold.records);
    hold.attribution = pack(attribution);
    return old;
}

/// Format 2 has only appended to a story's fields.
CallStory readOldStory(const std::string& packed) {
    CallStory story;
    OldFields fields(packed);
    forEachField(story, [&fields](auto& field) { fields >> field; });
    return story;
}

Rates readOldRates(OldFields fields) {
    Rates rates;
    fields >> rates.input >> rates.output >> rates.cachedInput >> rates.cacheWrite >> rates.cacheWriteHour >>
        rates.reasoning >> rates.audioInput >> rates.audioOutput;
    return rates;
}

/// Takes three items.
Tariff readOldTariff(OldFields& fields) {
    Tariff tariff{readOldRates(fields.array())};
    const auto threshold = fields.next<std::optional<TokenCount>>();
    const Rates longRates = readOldRates(fields.array());
    if (threshold) {
        tariff.above = {*threshold, longRates};
    }
    return tariff;
}

Price readOldPrice(OldFields& fields) {
    Price price{readOldTariff(fields)};
    for (OldFields variants = fields.array(); !variants.atEnd();) {
        const auto name = variants.next<std::string>();
        price.variants[name] = readOldTariff(variants);
    }
    for (OldFields fees = fields.array(); !fees.atEnd();) {
        const auto tool = fees.next<std::string>();
        fees >> price.fees[tool];
    }
    fields >> price.perCall >> price.stated;
    return price;
}

} // namespace

Converted convertKey(const std::string& id, std::string_view record) {
    OldFields fields(record);
    if (OldFields(fields).skip(2).nextIsText()) {
        return std::nullopt;
    }
    ClientKey key{.id = id, .identity = id};
    fields >> key.hash >> key.user >> key.isService >> key.createdAt >> key.expiresAt >> key.revokedAt;
    key.sharesUsers = key.isService;
    return pack(key);
}

// convertSubject has counted the call in a record for its model too.
Converted convertHold(const std::string& /*callId*/, std::string_view record) {
    const OldFields fields(record);
    if (!OldFields(fields).skip().nextIsText()) {
        return std::nullopt;
    }
    HoldRecord hold = readOldHold(fields).hold;
    for (const std::string& subject : std::vector(hold.records)) {
        if (!subject.starts_with("m:")) {
            hold.records.push_back(recordName(subject, hold.model));
        }
    }
    return pack(hold);
}

Converted convertUnconfirmed(const std::string& /*callId*/, std::string_view record) {
    const OldFields fields(record);
    if (fields.nextIsArray()) {
        return std::nullopt;
    }
    const auto [hold, isReleased, bookedAt, cached] = readOldHold(fields);
    const BillRecord bill{.outcome = isReleased ? Outcome::Released : Outcome::Unconfirmed,
                          .input = hold.input,
                          .output = hold.tokens - hold.input,
                          .cached = cached,
                          .usd = hold.mostUsd};
    return pack(UnconfirmedRecord{hold, bill, bookedAt});
}

Converted convertReceipt(const std::string& /*name*/, std::string_view record) {
    OldFields fields(record);
    if (OldFields(fields).skip(2).nextIsText()) {
        return std::nullopt;
    }
    ReceiptRecord receipt;
    std::string packedTerms;
    fields >> receipt.callId >> receipt.model >> receipt.cap >> packedTerms >> receipt.endsAt >>
        receipt.wasRepeated >> receipt.cost >> receipt.hasLapsed;
    OldFields terms(packedTerms);
    terms >> receipt.owner;
    Quote quote;
    quote.story = readOldStory(terms.next<std::string>());
    quote.price = readOldPrice(terms);
    terms >> quote.token;
    receipt.quote = receipt.cost ? "" : quote.packed();
    return pack(receipt);
}

Converted convertLease(const std::string& /*writer*/, std::string_view record) {
    // An older one of this size ends in MessagePack's false or true.
    if (record.size() == flatten(WriterLease()).size() &&
        (record.ends_with('\0') || record.ends_with('\1'))) {
        return std::nullopt;
    }
    OldFields fields(record);
    WriterLease lease;
    (fields >> lease.endsAt >> lease.sequence).skip() >> lease.isEmptied;
    return flatten(lease);
}

JournalEntry convertJournalEntry(std::string_view calls, const Calendar& calendar) {
    JournalEntry entry;
    Packer records;
    for (OldFields all(calls); !all.atEnd();) {
        OldFields fields = all.array();
        JournalRecord record;
        BillRecord& bill = record.bill;
        Attribution attribution;
        std::string id;
        std::string user;
        std::string model;
        std::string story;
        fields >> id >> record.admittedAt >> entry.endedAt >> user >> attribution.plan >> attribution.team >>
            model >> bill.outcome >> bill.input >> bill.output >> bill.cached >> bill.usd >> record.held >>
            story;
        if (!story.empty()) {
            CallStory told = readOldStory(story);
            told.total = told.waited + (entry.endedAt - record.admittedAt);
            attribution.service = told.service;
            attribution.isTest = told.fromTestClient;
            bill.fees = told.fees;
            story = pack(told);
        }
        const std::string packedAttribution = pack(attribution);
        record.id = id;
        record.day = calendar.dateAt(record.admittedAt);
        record.user = user;
        record.attribution = packedAttribution;
        record.model = model;
        record.story = story;
        records << record;
    }
    entry.records = records.take();
    return entry;
}

} // namespace headgate
