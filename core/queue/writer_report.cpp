#include "core/queue/writer_report.h"

#include "core/store/packed.h"

namespace headgate {

std::string WriterReport::packed() const {
    Packer out;
    (out.array(8) << waiting << waitingSince << inFlight << callsPerMinute << version << host << relays)
        .array(places.size());
    for (const QueuePlace& place : places) {
        out.arrayOf(place.tag, place.callsAhead, place.limit);
    }
    return out.bytes();
}

WriterReport WriterReport::unpack(std::string_view packed) {
    WriterReport report;
    Unpacker fields(packed);
    fields >> report.waiting >> report.waitingSince >> report.inFlight >> report.callsPerMinute >>
        report.version >> report.host >> report.relays;
    for (Unpacker places = fields.array(); !places.atEnd();) {
        QueuePlace& place = report.places.emplace_back();
        places.array() >> place.tag >> place.callsAhead >> place.limit;
    }
    return report;
}

} // namespace headgate
